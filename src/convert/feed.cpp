#include "convert/feed.hpp"

namespace ttbulk::convert {

std::vector<Feed> make_feeds(const Settings& settings, const Matching& matching,
                             const reader::Source& source) {
  std::vector<Feed> feeds(matching.columns.size());
  for (std::uint32_t number = 0; number < feeds.size(); ++number) {
    Feed& feed = feeds[number];
    feed.column = matching.columns[number];
    feed.spec.server = settings.space.server;
    feed.spec.numbers = settings.numbers;
    feed.spec.numbers.point_is_usual = source.delimiter != ';';
    if (number < settings.space.fields.size()) {
      const schema::Field& field = settings.space.fields[number];
      feed.spec.type = field.type;
      feed.spec.scale = field.scale;
      feed.accepts_null = !settings.required(number) || field.type == schema::Type::any;
    }
  }
  return feeds;
}

value::Problem write_constant(const Feed& feed, const Stamp&, const base::Origin&, std::uint64_t,
                              base::Buffer& out) {
  out.append(feed.encoded);
  return {};
}

}  // namespace ttbulk::convert
