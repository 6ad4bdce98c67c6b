#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ttbulk/base/buffer.hpp"
#include "ttbulk/base/file.hpp"
#include "ttbulk/base/origin.hpp"
#include "ttbulk/base/row.hpp"
#include "ttbulk/ledger/paths.hpp"

namespace ttbulk::ledger {

// A file that is written in large pieces.
class BufferedFile {
 public:
  BufferedFile(const std::filesystem::path& path, int flags) : file_(path, flags) {}

  void write(std::string_view bytes);
  void flush();

 private:
  void pass_on(std::string_view bytes);

  base::File file_;
  base::Buffer pending_;
  std::size_t cached_ = 0;
};

// The success or the error files of a run: one for each header and format among the inputs.
class RecordFiles {
 public:
  RecordFiles(const Paths& paths, std::string name, const std::vector<std::string>& inputs,
              bool drafts = false);

  // Makes the file for `origin` the one that write() goes to.
  void select(const base::Origin& origin);
  void write(std::string_view bytes) { current_->write(bytes); }
  void flush();

  [[nodiscard]] const std::vector<std::string>& written() const { return written_; }

 private:
  [[nodiscard]] std::filesystem::path fresh_path(const std::string& extension);

  const Paths& paths_;
  std::string name_;
  const std::vector<std::string>& inputs_;
  bool drafts_;
  // By extension and header.
  std::map<std::pair<std::string, std::string>, std::filesystem::path> files_;
  std::filesystem::path current_path_;
  std::optional<BufferedFile> current_;
  std::vector<std::string> written_;
};

// The log of rejected rows, which every run appends to.
class RejectLog {
 public:
  RejectLog(const std::filesystem::path& path, std::string_view heading);

  // `file` is empty where the job has only one.
  void add(const base::Row& row, std::string_view file, std::string_view time);
  void note(std::string_view message);
  void flush() { file_.flush(); }

 private:
  BufferedFile file_;
};

}  // namespace ttbulk::ledger
