#include "ttbulk/ledger/progress.hpp"

#include <fmt/chrono.h>

#include <charconv>
#include <chrono>
#include <unordered_map>
#include <utility>

#include <nlohmann/json.hpp>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/hash.hpp"

namespace ttbulk::ledger {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kPlainVersion = 1;
constexpr int kModesVersion = 2;
constexpr std::size_t kPieceBytes = std::size_t{64} << 10U;
constexpr std::array<std::string_view, 3> kRewrites = {"nothing", "fields", "keys"};

// JSON readers that hold numbers as doubles would damage 64 bits.
std::string hex(std::uint64_t number) { return fmt::format("{:016x}", number); }

std::uint64_t parse_number(std::string_view text, int base) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw std::invalid_argument(fmt::format("\"{}\" is not a number", text));
  }
  return number;
}

std::uint64_t unhex(const Json& text) { return parse_number(text.get<std::string>(), 16); }

std::string dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

class PositionCodec {
 public:
  explicit PositionCodec(const std::vector<std::string>& inputs) : inputs_(inputs) {
    for (const std::string& name : inputs) {
      files_.emplace(name, files_.size());
    }
  }

  [[nodiscard]] Json write(base::Position position) const {
    // A doubt that an earlier run left in a file which has gone since.
    position = std::min(
        position, base::position_of(std::max<std::size_t>(inputs_.size(), 1) - 1, base::kLastLine));
    return inputs_.size() > 1 ? Json(base::position_text(position, inputs_)) : Json(position);
  }

  [[nodiscard]] base::Position read(const Json& position) const {
    if (position.is_number_unsigned() && position <= base::kLastLine) {
      return position;
    }
    const std::string text = position;
    const auto colon = text.rfind(':');
    return base::position_of(files_.at(text.substr(0, colon)),
                             parse_number(text.substr(colon + 1), 10) & base::kLastLine);
  }

  [[nodiscard]] Json write(LineRange range) const {
    return Json::array({write(range.first), write(range.last)});
  }

  // Straight to text, since there may be millions.
  void write_retry_starts(const Progress& progress,
                          const std::function<void(std::string_view)>& sink) const {
    std::string text = "[";
    const char* separator = "";
    for (const LineRange range : progress.retry) {
      const base::Position last = has_range(progress.spans, range) ? range.first : range.last;
      for (base::Position start = range.first; start <= last; ++start) {
        text += std::exchange(separator, ",");
        text += inputs_.size() > 1 ? dump(write(start)) : std::to_string(start);
        if (text.size() >= kPieceBytes) {
          sink(text);
          text.clear();
        }
      }
    }
    sink(text + ']');
  }

  [[nodiscard]] LineRange read_range(const Json& range) const {
    const base::Position first = read(range.at(0));
    return {first, std::max(first, read(range.at(1)))};
  }

 private:
  const std::vector<std::string>& inputs_;
  std::unordered_map<std::string, std::size_t> files_;
};

void write_details(Json& json, const Progress& progress, const Binding& binding,
                   const PositionCodec& codec) {
  json["inputs"] = progress.inputs;
  json["target"] = {{"replicaSets", binding.server.replica_sets},
                    {"instances", binding.server.instances},
                    {"addresses", binding.server.addresses},
                    {"space", binding.space},
                    {"operation", binding.operation},
                    {"mapping", binding.mapping},
                    {"part", binding.part}};
  json["settledRows"] = progress.settled.rows;
  json["settledChecksum"] = hex(progress.settled.sum);
  Json& samples = json["samples"] = Json::array();
  for (const std::uint64_t digest : progress.samples) {
    samples.push_back(hex(digest));
  }
  json["generatesKeys"] = progress.generates_keys;
  Json& reserved = json["reservedKeys"] = Json::array();
  for (const base::KeyBlock& block : progress.reserved_keys) {
    reserved.push_back({codec.write(block.first_line), block.count, block.first_key, block.step});
  }
  json["serverRewrites"] = kRewrites.at(static_cast<std::size_t>(progress.rewrites));
  json["acknowledged"] = progress.acknowledged;
  json["jobStart"] = hex(static_cast<std::uint64_t>(progress.job_start_ns));
  json["seed"] = hex(progress.seed);
}

void read_details(const Json& json, Progress& progress, const PositionCodec& codec) {
  const Json& target = json.at("target");
  progress.binding = {{target.at("replicaSets"), target.at("instances"), target.at("addresses")},
                      target.at("space"),
                      target.at("operation"),
                      target.at("mapping"),
                      target.at("part")};
  for (const Json& span : json.at("retrySpans")) {
    progress.retry.push_back(codec.read_range(span));
  }
  for (const Json& range : json.at("inDoubt")) {
    progress.in_doubt.push_back(codec.read_range(range));
  }
  progress.settled = {json.at("settledRows"), unhex(json.at("settledChecksum"))};
  for (const Json& digest : json.at("samples")) {
    progress.samples.push_back(unhex(digest));
  }
  progress.generates_keys = json.at("generatesKeys");
  for (const Json& block : json.at("reservedKeys")) {
    progress.reserved_keys.push_back(
        {codec.read(block.at(0)), block.at(1), block.at(2), block.at(3)});
  }
  const auto* rewrites = std::ranges::find(kRewrites, json.at("serverRewrites").get<std::string>());
  progress.rewrites = rewrites == kRewrites.end()
                          ? base::Rewrites::keys
                          : static_cast<base::Rewrites>(rewrites - kRewrites.begin());
  progress.acknowledged = json.at("acknowledged").get<base::Vclocks>();
  progress.job_start_ns = static_cast<std::int64_t>(unhex(json.at("jobStart")));
  progress.seed = unhex(json.at("seed"));
}

// Sorts the ranges and drops those inside another.
void tidy(LineSet& set) {
  std::ranges::sort(set, [](LineRange a, LineRange b) {
    return std::pair(a.first, b.last) < std::pair(b.first, a.last);
  });
  LineSet kept;
  for (const LineRange range : set) {
    if (kept.empty() || range.last > kept.back().last) {
      kept.push_back(
          {kept.empty() ? range.first : std::max(range.first, kept.back().last + 1), range.last});
    }
  }
  set = std::move(kept);
}

Progress read_progress(const Json& json) {
  Progress progress;
  const bool ours = json.contains("version");
  if (ours && json.at("version") != kPlainVersion && json.at("version") != kModesVersion) {
    throw std::invalid_argument(fmt::format("its format version is {}, which needs a newer ttbulk",
                                            json.at("version").dump()));
  }
  progress.inputs = json.value("inputs", std::vector<std::string>());
  const PositionCodec codec(progress.inputs);
  progress.start_time = json.at("startTimestamp");
  progress.dump_time = json.at("lastDumpTimestamp");
  progress.end_reached = json.at("endOfFileReached");
  progress.last_position = codec.read(json.at("lastPosition"));
  for (const Json& entry : json.at("retryPositions")) {
    const base::Position position = codec.read(entry);
    progress.retry.push_back({position, position});
  }
  if (ours) {
    read_details(json, progress, codec);
  }
  if (ours && json.at("version") == kModesVersion) {
    progress.emptied_by = json.at("emptiedBy");
    progress.checked = {json.at("checkedRows"), unhex(json.at("checkedChecksum"))};
    progress.staging = json.at("staging");
    progress.drafts = json.at("drafts").get<std::vector<std::string>>();
  }
  tidy(progress.retry);
  for (const LineRange record : std::exchange(progress.retry, {})) {
    add_retry(progress.retry, progress.spans, record);
  }
  tidy(progress.in_doubt);
  return progress;
}

}  // namespace

void Fingerprint::add(const base::Row& row) {
  ++rows;
  sum += base::hash({}, row.digest + row.position);
}

void Progress::unsettle() {
  in_doubt = {{1, std::max(last_position, in_doubt.empty() ? 1 : in_doubt.back().last)}};
  end_reached = false;
  last_position = 0;
  retry.clear();
  spans.clear();
  settled = {};
  acknowledged.clear();
  // The emptying may be lost with the rows.
  emptied_by.clear();
}

void add_retry(LineSet& retry, LineSet& spans, LineRange lines) {
  if (lines.last != lines.first) {
    spans.push_back(lines);
    retry.push_back(lines);
  } else if (!spans.empty() && spans.back() == retry.back()) {
    retry.push_back(lines);
  } else {
    join(retry, lines);
  }
}

void write_json(const Progress& progress, const std::function<void(std::string_view)>& write) {
  const PositionCodec codec(progress.inputs);
  const bool plain = progress.emptied_by.empty() && progress.staging.empty();
  Json json = {{"version", plain ? kPlainVersion : kModesVersion},
               {"startTimestamp", progress.start_time},
               {"lastDumpTimestamp", progress.dump_time},
               {"endOfFileReached", progress.end_reached},
               {"lastPosition", codec.write(progress.last_position)}};
  Json spans = Json::array();
  for (const LineRange range : progress.retry) {
    if (has_range(progress.spans, range)) {
      spans.push_back(codec.write(range));
    }
  }
  json["retryPositions"] = nullptr;
  json["retrySpans"] = std::move(spans);
  Json& doubts = json["inDoubt"] = Json::array();
  for (const LineRange range : progress.in_doubt) {
    doubts.push_back(codec.write(range));
  }
  write_details(json, progress, progress.binding.value_or(Binding()), codec);
  if (!plain) {
    json["emptiedBy"] = progress.emptied_by;
    json["checkedRows"] = progress.checked.rows;
    json["checkedChecksum"] = hex(progress.checked.sum);
    json["staging"] = progress.staging;
    json["drafts"] = progress.drafts;
  }

  // A key on each line, as people read and edit it, without a line for every position.
  std::string text;
  char separator = '{';
  for (const auto& [key, value] : json.items()) {
    text += fmt::format("{}\n  \"{}\": ", std::exchange(separator, ','), key);
    if (key == "retryPositions") {
      write(std::exchange(text, {}));
      codec.write_retry_starts(progress, write);
    } else {
      text += dump(value);
    }
  }
  write(text + "\n}\n");
}

Progress parse_progress(std::string_view json, std::string_view path) {
  try {
    return read_progress(Json::parse(json));
  } catch (const std::exception& error) {
    throw base::Error(
        fmt::format("cannot resume from {}: {}. Run without --progress to start from the top", path,
                    error.what()));
  }
}

std::tm local_time(std::time_t time) {
  std::tm parts{};
  ::localtime_r(&time, &parts);
  return parts;
}

std::string timestamp_now() {
  const auto now = std::chrono::system_clock::now();
  const auto microseconds =
      (now - std::chrono::floor<std::chrono::seconds>(now)) / std::chrono::microseconds(1);
  return fmt::format("{0:%F %T}.{1:06} {0:%z}",
                     local_time(std::chrono::system_clock::to_time_t(now)), microseconds);
}

}  // namespace ttbulk::ledger
