#include <fmt/core.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <span>

#include "reader/format.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/io/catalog.hpp"
#include "ttbulk/io/remote.hpp"
#include "ttbulk/io/spool.hpp"
#include "ttbulk/io/url.hpp"
#include "ttbulk/reader/input.hpp"

namespace ttbulk::reader {
namespace {

namespace fs = std::filesystem;
using IsOwnOutput = std::function<bool(const fs::path&)>;

// By bytes, whatever the locale, so that a job resumes in the same order anywhere.
std::vector<std::string> data_files(std::vector<std::string> names, const IsOwnOutput& is_own) {
  std::erase_if(names, [&](const std::string& name) {
    std::error_code unknown;
    return fs::is_directory(name, unknown) || (is_own && is_own(name));
  });
  std::ranges::sort(names);
  return names;
}

// Hidden files, Excel's lock files, and markers such as Spark's _SUCCESS.
bool is_hidden(const std::string& name) {
  return name.starts_with('.') || name.starts_with("~$") || name == "_SUCCESS";
}

// Those of a directory's files that look like data, if any do.
std::vector<std::string> choose_data(std::vector<std::string> names, const std::string& directory) {
  if (names.empty()) {
    throw base::Error(fmt::format("{} is a directory with no files to import", directory));
  }
  const auto other = std::ranges::find_if_not(names, has_data_extension);
  if (other != names.end() && std::ranges::any_of(names, has_data_extension)) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the name is erased next.
    const std::string example = *other;
    const std::size_t count = std::erase_if(names, std::not_fn(has_data_extension));
    base::notice(fmt::format("leaving out {} with no data format's extension, such as {}",
                             base::counted(count, "file"), example));
  }
  return names;
}

std::vector<std::string> list_directory(const std::string& directory, const IsOwnOutput& is_own) {
  std::error_code error;
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, error)) {
    if (!is_hidden(entry.path().filename())) {
      names.push_back(entry.path());
    }
  }
  if (error) {
    throw base::Error(fmt::format("cannot read {}: {}", directory, error.message()));
  }
  return choose_data(data_files(std::move(names), is_own), directory);
}

std::vector<std::string> list_matches(const std::string& pattern, const IsOwnOutput& is_own) {
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  ::glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found);
  const std::span matches(found.gl_pathv, found.gl_pathc);
  std::vector<std::string> names = data_files({matches.begin(), matches.end()}, is_own);
  if (names.empty()) {
    throw base::Error(fmt::format("no file to import matches {}", pattern));
  }
  return names;
}

std::vector<std::string> expand(const std::string& argument, const IsOwnOutput& is_own) {
  std::error_code unknown;
  if (argument != "-" && fs::is_directory(argument, unknown) && !is_dump(argument)) {
    return list_directory(argument, is_own);
  }
  if (!fs::exists(argument, unknown)) {
    io::refuse_other_address(argument,
                             "give a file, a MySQL Shell dump's directory, or a URL that starts "
                             "with https://, http://, s3:// or postgresql://");
    if (argument.find_first_of("*?[") != std::string::npos) {
      return list_matches(argument, is_own);
    }
  }
  return {argument};
}

// Whether an object is hidden, or in a folder that is, as Spark's _temporary is by custom.
bool is_out_of_sight(const fs::path& below_folder) {
  const fs::path folders = below_folder.parent_path();
  return is_hidden(below_folder.filename()) ||
         std::any_of(folders.begin(), folders.end(), [](const std::string& name) {
           return is_hidden(name) || (name.starts_with('_') && !name.contains('='));
         });
}

std::vector<std::string> expand_url(const std::string& url, const io::RemoteOptions& remote,
                                    const io::Stopping& stopping) {
  io::Objects objects = io::scheme_of(url) == io::Scheme::postgres
                            ? io::Objects{{url}}
                            : io::list_objects(url, remote, stopping);
  if (!objects.folder.empty()) {
    std::erase_if(objects.urls, [&](const std::string& object) {
      return is_out_of_sight(object.substr(objects.folder.size()));
    });
    if (std::ranges::binary_search(objects.urls, objects.folder + "@.json")) {
      throw base::Error(fmt::format(
          "{} is a MySQL Shell dump, which is read from a local directory: copy it here first",
          url));
    }
    objects.urls = choose_data(std::move(objects.urls), url);
  }
  for (std::string& object : objects.urls) {
    object = remote.catalog->add(object);
  }
  return objects.urls;
}

}  // namespace

std::vector<std::string> list_inputs(const std::vector<std::string>& arguments,
                                     const IsOwnOutput& is_own_output,
                                     const io::RemoteOptions& remote,
                                     const std::function<bool()>& interrupted) {
  std::vector<std::string> names;
  std::set<std::string> listed;
  for (const std::string& argument : arguments) {
    const bool local = !io::is_url(argument);
    for (std::string& name :
         local ? expand(argument, is_own_output) : expand_url(argument, remote, interrupted)) {
      if (local && name != "-" && ::access(name.c_str(), R_OK) != 0) {
        base::throw_errno("read", name);
      }
      if (listed.insert(local && can_read_again(name) ? fs::canonical(name).string() : name)
              .second) {
        names.push_back(std::move(name));
      } else {
        base::notice(fmt::format("{} is named more than once, and is read once", name));
      }
    }
  }
  return names;
}

bool is_dump(const std::string& name) {
  std::error_code unknown;
  return !name.empty() && name != "-" && fs::is_regular_file(fs::path(name) / "@.json", unknown);
}

bool can_read_again(const std::string& name) {
  std::error_code unknown;
  return io::is_url(name) || io::is_spooled(name) || is_dump(name) ||
         (name != "-" && fs::is_regular_file(name, unknown));
}

}  // namespace ttbulk::reader
