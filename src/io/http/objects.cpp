#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "io/http/s3.hpp"
#include "io/http/web.hpp"
#include "ttbulk/io/catalog.hpp"
#include "ttbulk/io/url.hpp"

namespace ttbulk::io {
namespace {

using Sizes = std::map<std::string, std::uint64_t>;

// A listing spells a space as a plus sign.
std::string unescaped(std::string key) {
  std::ranges::replace(key, '+', ' ');
  int size = 0;
  const std::unique_ptr<char, decltype(&curl_free)> bytes(
      curl_easy_unescape(nullptr, key.c_str(), static_cast<int>(key.size()), &size), curl_free);
  return {bytes.get(), static_cast<std::size_t>(size)};
}

// By key, without the empty objects that stand for folders.
Sizes list_keys(Client& client, const std::string& bucket, const std::string& prefix,
                const std::function<bool(const std::string&)>& wanted) {
  S3Call call{.path = {bucket, ""},
              .query = {{"encoding-type", "url"}, {"list-type", "2"}, {"prefix", prefix}}};
  Sizes sizes;
  for (std::set<std::string> tokens = {""};;) {
    const pugi::xml_document answer =
        client.persist([&] { return ask_s3(client, call, "ListBucketResult"); });
    const pugi::xml_node page = answer.first_child();
    const bool escaped = std::string_view(page.child_value("EncodingType")) == "url";
    for (const pugi::xml_node entry : page.children("Contents")) {
      const std::string written = entry.child_value("Key");
      const std::string key = escaped ? unescaped(written) : written;
      if (key.starts_with(prefix) && !key.ends_with('/') && wanted(key)) {
        sizes[key] = entry.child("Size").text().as_ullong();
      }
    }
    if (!page.child("IsTruncated").text().as_bool()) {
      return sizes;
    }
    const std::string token = page.child_value("NextContinuationToken");
    if (!tokens.insert(token).second) {
      client.fail("the server cuts its listing short, and does not say how to go on");
    }
    call.query["continuation-token"] = token;
  }
}

// Returns why the object cannot be had, if it may be that the key names a folder or is a glob.
std::optional<S3Refusal> probe(Client& client, const std::string& url, const S3Path& path) {
  return client.persist([&]() -> std::optional<S3Refusal> {
    try {
      // The answer to HEAD would not say what is wrong.
      if (const auto size = call_s3(client, {.path = path})->length()) {
        client.remote().catalog->note_size(url, *size);
      }
      return std::nullopt;
    } catch (const S3Refusal& refusal) {
      if (refusal.status() != 403 && refusal.status() != 404) {
        throw;
      }
      return refusal;
    }
  });
}

// Some tools mark a folder with an empty object of its name.
bool stands_for_folder(Client& client, const S3Path& empty_object) {
  const S3Call call{
      .path = {empty_object.bucket, ""},
      .query = {{"list-type", "2"}, {"max-keys", "1"}, {"prefix", empty_object.key + "/"}}};
  return client.persist([&] {
    try {
      return !ask_s3(client, call, "ListBucketResult").first_child().child("Contents").empty();
    } catch (const S3Refusal& refusal) {
      // To read an object takes no right to list.
      if (refusal.status() != 403) {
        throw;
      }
      return false;
    }
  });
}

Objects list_folder_or_glob(Client& client, const std::string& url, const S3Path& path) {
  const std::string root = url.substr(0, url.find("//") + 2) + path.bucket + "/";
  const std::string folder = path.key + (path.key.empty() || path.key.ends_with('/') ? "" : "/");
  Objects objects{.folder = root + folder};
  Sizes sizes = list_keys(client, path.bucket, folder, [](const std::string&) { return true; });
  const std::size_t wildcard = path.key.find_first_of("*?[");
  if (sizes.empty() && wildcard != std::string::npos) {
    objects.folder.clear();
    sizes =
        list_keys(client, path.bucket, path.key.substr(0, wildcard), [&](const std::string& key) {
          return ::fnmatch(path.key.c_str(), key.c_str(),
                           FNM_PATHNAME | FNM_PERIOD | FNM_NOESCAPE) == 0;
        });
  }
  for (const auto& [key, size] : sizes) {
    objects.urls.push_back(root + key);
    client.remote().catalog->note_size(objects.urls.back(), size);
  }
  return objects;
}

}  // namespace

Objects list_objects(const std::string& url, const RemoteOptions& remote,
                     const Stopping& stopping) {
  if (scheme_of(url) == Scheme::http) {
    check_web_input(url, remote);
    return {{url}};
  }
  const S3Path path = parse_s3_url(url);
  Client client("read " + url, remote, stopping);
  const bool may_be_object = !path.key.empty() && !path.key.ends_with('/');
  const std::optional<S3Refusal> refusal = may_be_object ? probe(client, url, path) : std::nullopt;
  if (may_be_object && !refusal &&
      (remote.catalog->size_of(url) != 0 || !stands_for_folder(client, path))) {
    return {{url}};
  }
  Objects objects = list_folder_or_glob(client, url, path);
  if (objects.urls.empty()) {
    client.fail(refusal && refusal->status() == 403
                    ? refusal->what()
                    : "no object has that key, lies in that folder or matches it as a glob");
  }
  return objects;
}

}  // namespace ttbulk::io
