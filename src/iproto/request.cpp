#include "ttbulk/iproto/request.hpp"

#include <limits>

namespace ttbulk::iproto {
namespace {

enum Type : std::uint8_t {
  kSelect = 1,
  kInsert = 2,
  kReplace = 3,
  kAuth = 7,
  kEval = 8,
  kCall = 10,
  kVote = 68,
  kIdentify = 73
};

enum Key : int {
  kSpace = 0x10,
  kIndex = 0x11,
  kLimit = 0x12,
  kIterator = 0x14,
  kKey = 0x20,
  kTuple = 0x21,
  kFunction = 0x22,
  kUser = 0x23,
  kCode = 0x27,
  kVersion = 0x54,
  kFeatures = 0x55
};

// A body map whose last value, the payload, is yet to come.
template <typename... Values>
std::string head(const Values&... values) {
  thread_local base::Buffer out;
  out.clear();
  base::Packer(out).pack_map((sizeof...(values) + 1) / 2);
  (pack(out, values), ...);
  return std::string(out.view());
}

}  // namespace

Request Request::call(std::string_view function, std::string_view arguments) {
  return {kCall, iproto::head(+kFunction, function, +kTuple), arguments};
}

Request Request::eval(std::string_view code, std::string_view arguments) {
  return {kEval, iproto::head(+kCode, code, +kTuple), arguments};
}

Request Request::write(bool replace, std::uint32_t space, std::string_view tuple) {
  return {replace ? kReplace : kInsert, iproto::head(+kSpace, space, +kTuple), tuple};
}

Request Request::select(std::uint32_t space, std::uint32_t index, std::string_view key) {
  constexpr auto kAll = std::numeric_limits<std::uint32_t>::max();
  return {kSelect, iproto::head(+kSpace, space, +kIndex, index, +kLimit, kAll, +kKey), key};
}

Request Request::select_after(std::uint32_t space, std::uint32_t index, std::string_view key,
                              std::size_t limit) {
  constexpr int kAll = 2;
  constexpr int kGreater = 6;
  return {kSelect,
          iproto::head(+kSpace, space, +kIndex, index, +kLimit, limit, +kIterator,
                       key == "\x90" ? kAll : kGreater, +kKey),
          key};
}

Request Request::login(std::string_view user, std::string_view arguments) {
  return {kAuth, iproto::head(+kUser, user, +kTuple), arguments};
}

Request Request::identify() { return {kIdentify, iproto::head(+kVersion, 1, +kFeatures), "\x90"}; }

Request Request::vote() { return {kVote, {}, {}}; }

}  // namespace ttbulk::iproto
