#pragma once

#include <memory>
#include <string>
#include <vector>

#include "convert/datum.hpp"
#include "convert/feed.hpp"
#include "convert/matching.hpp"
#include "convert/settings.hpp"
#include "convert/survey.hpp"
#include "ttbulk/convert/converter.hpp"

namespace ttbulk::convert {

class Script;

// What the plans of one job share.
struct Job {
  Settings settings;
  // Null without --transform.
  std::shared_ptr<Script> script;
};

// Cuts records into the columns that a Matching counts. Each is used by one thread, for one chunk.
class Splitter {
 public:
  virtual ~Splitter() = default;

  // Fills `columns`, which starts empty. They must stay valid until the next call.
  // A problem makes the record a parse error.
  [[nodiscard]] virtual value::Problem split(const reader::RecordChunk& chunk,
                                             const reader::Record& record,
                                             std::vector<Datum>& columns) = 0;
};

// All that does not depend on the input's shape: nulls, types, conventions, --set and --transform.
// A shape of input adds a Matching and a Splitter.
class RowPlan : public Plan {
 public:
  RowPlan(std::shared_ptr<const Job> job, std::shared_ptr<const reader::Source> source,
          Matching matching);

  // Called once with the file's first chunk, before any convert().
  void start(const reader::RecordChunk& chunk) { survey_.start(chunk); }
  [[nodiscard]] const Matching& matching() const { return matching_; }

  void convert(const reader::RecordChunk& records, TupleChunk& tuples) const final;
  [[nodiscard]] std::string mapping() const override;
  [[nodiscard]] std::vector<Supply> supplies() const final;

 protected:
  // The state of one call of convert().
  struct Pass {
    const reader::RecordChunk& chunk;
    TupleChunk& tuples;
    std::unique_ptr<Splitter> splitter;
    std::vector<Datum> columns;
    std::vector<Datum> fields;
    bool chunk_walked = false;
  };

  [[nodiscard]] virtual std::unique_ptr<Splitter> make_splitter() const = 0;

  // Converts every record by write_row(). A shape may have a quicker way.
  virtual void write_rows(Pass& pass) const;

  // Appends the tuple or the fault of a record, and its end.
  void write_row(Pass& pass, std::uint32_t record) const;

  // Appends one field. A problem is the record's whole reason.
  [[nodiscard]] value::Problem write_field(Pass& pass, std::uint32_t field, Datum datum,
                                           std::uint64_t line) const;

  // The number of fields in the tuple of a record with so many columns, surplus ones aside.
  [[nodiscard]] std::uint32_t field_count(std::size_t columns) const;

  [[nodiscard]] const Job& job() const { return *job_; }
  [[nodiscard]] const std::vector<Feed>& feeds() const { return feeds_; }
  [[nodiscard]] const Survey& survey() const { return survey_; }
  [[nodiscard]] const std::string& null_marker() const { return null_marker_; }

 private:
  [[nodiscard]] const Feed& feed_of(std::size_t field) const {
    return field < feeds_.size() ? feeds_[field] : surplus_feed_;
  }
  [[nodiscard]] bool has_column(const Feed& feed) const {
    return feed.column && *feed.column < matching_.width;
  }
  [[nodiscard]] bool is_null(std::uint32_t field, Datum datum) const;
  [[nodiscard]] value::Problem gather_fields(Pass& pass) const;
  [[nodiscard]] std::optional<Fault> try_row(Pass& pass, std::uint32_t record) const;
  [[nodiscard]] value::Problem write_text(Pass& pass, std::uint32_t field, Datum datum) const;
  [[nodiscard]] std::optional<Fault> run_script(Pass& pass, std::uint32_t record) const;
  void walk(const reader::RecordChunk& chunk) const;

  std::shared_ptr<const Job> job_;
  std::shared_ptr<const reader::Source> source_;
  Matching matching_;
  std::vector<Feed> feeds_;
  Feed surplus_feed_;
  std::string null_marker_;
  mutable Survey survey_;
};

}  // namespace ttbulk::convert
