#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "ttbulk/convert/options.hpp"
#include "ttbulk/infer/clues.hpp"
#include "ttbulk/reader/options.hpp"
#include "ttbulk/reader/record.hpp"
#include "ttbulk/schema/space.hpp"

namespace ttbulk::infer {

// Objects with more keys than this use them as data, and not as names.
inline constexpr std::size_t kMaxKeys = 4096;

// What a design starts from.
struct Brief {
  // Its name, engine and server.
  schema::Space space;
  bool sharded = false;
  // A column named bucket_id holds bucket ids, and no data.
  bool has_bucket_ids = false;
  convert::Options convert;
};

// A field whose type may still be open.
struct Slot {
  enum class Filler : std::uint8_t { input, constant, uuid };

  std::string name;
  // From --fields, --set or a database.
  std::optional<schema::Type> type;
  std::optional<bool> nullable;
  Filler filler = Filler::input;
  // Its place in the database's primary key.
  std::optional<std::size_t> key_part;
};

// The fields that an input and the command line call for, as far as they are known.
class Draft {
 public:
  // Throws base::UsageError.
  explicit Draft(Brief brief);

  // How to read an input that has no space.
  [[nodiscard]] reader::Hints hints() const;

  // Takes the columns or keys in a file's first chunk.
  void add_file(const reader::RecordChunk& top);
  // Each says whether the fields have changed.
  bool add_keys(std::span<const std::string> keys);
  bool add_unnamed(std::size_t count);
  // Those that a script never fills.
  bool drop_unused(std::span<const Clues> clues);

  [[nodiscard]] std::vector<Slot> slots() const;
  // Whether the rows have to be read.
  [[nodiscard]] bool is_open() const;
  // A space with a field for each slot, in which an open one takes any value as it comes.
  [[nodiscard]] schema::Space trial_space() const;
  [[nodiscard]] TextRules rules_for(const reader::Source& source) const;

  // With no index. `clues` has one for each slot.
  [[nodiscard]] schema::Space settle(std::span<const Clues> clues) const;

 private:
  struct Given;

  void add_names(const std::vector<std::string>& names);
  void add_json(const reader::RecordChunk& top);
  void apply_database(std::vector<Slot>& slots) const;
  void apply_constants(std::vector<Slot>& slots) const;
  void apply_declarations(std::vector<Slot>& slots) const;

  Brief brief_;
  std::shared_ptr<const Given> given_;
  std::vector<std::string> names_;
  std::set<std::string> dropped_;
  // Of the files that name no columns.
  std::size_t width_ = 0;
  std::size_t files_ = 0;
  bool names_bucket_ = false;
  std::optional<database::Declaration> declared_;
};

// The type that stands in for `type` on a server that lacks it.
[[nodiscard]] schema::Type type_on(schema::Version server, schema::Type type);

}  // namespace ttbulk::infer
