#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "job/spill.hpp"
#include "ttbulk/job/verification.hpp"
#include "ttbulk/target/scanner.hpp"

namespace ttbulk::job {

// Numbers of fields.
using FieldSet = std::vector<std::uint32_t>;

struct ComparisonRules {
  // The last row with a key counts, and not the first.
  bool replace = false;
  // Fields that are not compared.
  FieldSet excluded;
  // Fields whose values the input does not decide; they do not identify a row either.
  FieldSet generated;
  std::size_t most_listed = 100;
};

// Collects the rows of an input and of a space, in any order, and then matches them by primary key.
// Rows whose key is left to the server are matched by their other fields.
class Comparison {
 public:
  Comparison(schema::Space space, std::vector<std::string> inputs, ComparisonRules rules,
             const iproto::Loop& loop);

  void add_input(const base::Row& row);
  void add_rejected(const base::Row& row);
  void add_stored(target::Tuples tuples);

  // `scanner` settles which keys are one key, where their bytes do not.
  [[nodiscard]] Verification finish(target::Scanner& scanner);
  // In its place, where no stored rows were added: visits the rows that an import would leave.
  Verification visit_input(target::Scanner& scanner,
                           const std::function<void(const Keyed&)>& visit);

 private:
  struct Tally {
    Verification counts;
    std::map<base::Position, std::string> findings;
  };

  [[nodiscard]] bool is_open(std::uint32_t field) const;
  [[nodiscard]] bool has_inexact_keys() const;
  [[nodiscard]] Keyed by_key(base::Position position, std::string_view tuple);
  [[nodiscard]] Keyed by_content(const Keyed& row);
  void pair_up(Spill& ours, Spill& theirs, Repeats repeats, const Pairing& visit) const;
  void respell_keys(target::Scanner& scanner);
  [[nodiscard]] Tally compare();
  void judge(const Keyed* ours, const Keyed* theirs, Tally& tally);
  [[nodiscard]] bool differs(std::uint32_t field) const;
  [[nodiscard]] std::string describe_differences() const;
  [[nodiscard]] std::string describe_key(std::string_view tuple) const;
  void list(Tally& tally, base::Position position, const std::function<std::string()>& text) const;
  [[nodiscard]] static Verification conclude(Tally tally);

  const schema::Space space_;
  const std::vector<std::string> inputs_;
  const ComparisonRules rules_;
  const Repeats repeats_;
  const iproto::Loop& loop_;
  std::vector<schema::KeyPart> key_parts_;

  Spill ours_;
  Spill keyless_;
  Spill theirs_;
  std::uint64_t input_rows_ = 0;
  // What some keyless row leaves to the server.
  FieldSet left_open_;
  Tally rejects_;

  std::vector<std::string_view> fields_;
  std::vector<std::string_view> their_fields_;
  base::Buffer key_;
};

// The fields that `names` name or number, from 1. Names that fit none stay in `names`.
[[nodiscard]] FieldSet take_fields(const schema::Space& space, std::vector<std::string>& names);
[[noreturn]] void throw_no_such_field(std::string_view flag, const std::string& name,
                                      const schema::Space& space = {});

}  // namespace ttbulk::job
