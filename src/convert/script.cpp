#include "convert/script.hpp"

#include <fmt/core.h>

#include <lua.hpp>
#include <new>
#include <utility>

#include "lua/script_driver.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/value/json.hpp"

namespace ttbulk::convert {
namespace {

// The driver's table stays at the bottom of the stack.
constexpr int kDriver = 1;

std::string_view text_at(lua_State* lua, int index) {
  std::size_t size = 0;
  const char* text = lua_tolstring(lua, index, &size);
  return text == nullptr ? std::string_view() : std::string_view(text, size);
}

void push_text(lua_State* lua, std::string_view text) {
  lua_pushlstring(lua, text.data(), text.size());
}

void push_names(lua_State* lua, std::span<const std::string> names) {
  lua_createtable(lua, static_cast<int>(names.size()), 0);
  int place = 0;
  for (const std::string& name : names) {
    push_text(lua, name);
    lua_rawseti(lua, -2, ++place);
  }
}

// Standard output belongs to the summary.
int show_notice(lua_State* lua) {
  base::notice(text_at(lua, 1));
  return 0;
}

// Returns whether anyone listens.
int tell_unknown_key(lua_State* lua) {
  const auto& tell =
      *static_cast<decltype(Options::on_unknown_key)*>(lua_touserdata(lua, lua_upvalueindex(1)));
  if (tell) {
    tell(std::string(text_at(lua, 1)));
  }
  lua_pushboolean(lua, tell ? 1 : 0);
  return 1;
}

}  // namespace

Script::Script(const Settings& settings)
    : on_unknown_key_(settings.options.on_unknown_key), lua_(luaL_newstate(), lua_close) {
  lua_State* lua = lua_.get();
  if (lua == nullptr) {
    throw std::bad_alloc();
  }
  luaL_openlibs(lua);
  std::vector<std::string> kinds;
  kinds.reserve(settings.space.fields.size());
  for (const schema::Field& field : settings.space.fields) {
    kinds.emplace_back(value::is_integer(field.type) ? "integer" : schema::type_name(field.type));
  }
  luaL_loadbuffer(lua, lua::script_driver.data(), lua::script_driver.size(), "=ttbulk");
  push_text(lua, settings.options.transform);
  push_names(lua, settings.field_names);
  push_names(lua, kinds);
  lua_pushinteger(lua, value::kMaxNesting);
  lua_pushcfunction(lua, show_notice);
  lua_pushlightuserdata(lua, &on_unknown_key_);
  lua_pushcclosure(lua, tell_unknown_key, 1);
  if (const auto error = call(6, 2)) {
    throw base::UsageError("--transform: " + *error);
  }
  parses_lines_ = lua_toboolean(lua, -1) != 0;
}

void Script::push_driver(const char* function) {
  lua_settop(lua_.get(), kDriver);
  lua_getfield(lua_.get(), kDriver, function);
}

std::optional<std::string> Script::call(int arguments, int results) {
  if (lua_pcall(lua_.get(), arguments, results, 0) == 0) {
    return std::nullopt;
  }
  constexpr std::size_t kLongEnough = 1000;
  const std::string_view message = text_at(lua_.get(), -1).substr(0, kLongEnough);
  return std::string(message.empty() ? "an error without a message" : message);
}

void Script::call_hook(const char* name) {
  push_driver(name);
  if (const auto error = lua_isnil(lua_.get(), -1) ? std::nullopt : call(0, 0)) {
    throw base::Error(fmt::format("--transform: {}() failed: {}", name, *error));
  }
}

void Script::start() {
  if (!std::exchange(started_, true)) {
    call_hook("start");
  }
}

void Script::finish() {
  start();
  call_hook("finish");
}

void Script::push_texts(std::span<const Datum> data) {
  lua_State* lua = lua_.get();
  lua_createtable(lua, static_cast<int>(data.size()), 0);
  int place = 0;
  for (const Datum& datum : data) {
    ++place;
    if (datum.kind != Datum::Kind::null) {
      push_text(lua, datum.text);
      lua_rawseti(lua, -2, place);
    }
  }
}

void Script::begin_file(const Input& input) {
  source_ = input.source;
  push_driver("begin_file");
  push_text(lua_.get(), source_->origin.name);
  push_names(lua_.get(), input.names);
  if (const auto error = call(2, 0)) {
    throw base::Error("--transform: " + *error);
  }
}

std::optional<Fault> Script::run(const Input& input, std::vector<Datum>& fields) {
  lua_State* lua = lua_.get();
  if (input.source != source_) {
    begin_file(input);
  }
  if (parses_lines_) {
    fields.clear();
  }
  push_driver("run");
  push_texts(fields);
  push_texts(input.columns);
  lua_pushnumber(lua, static_cast<lua_Number>(input.line));
  push_text(lua, input.text);
  if (const auto error = call(4, 3)) {
    return Fault{input.record, Fault::Kind::unconverted, "--transform: " + *error};
  }
  constexpr int kCount = kDriver + 1;
  constexpr int kTexts = kDriver + 2;
  constexpr int kIsJson = kDriver + 3;
  if (lua_isnil(lua, kCount)) {
    return Fault{input.record, Fault::Kind::filtered, "dropped by --transform"};
  }

  fields.resize(static_cast<std::size_t>(lua_tointeger(lua, kCount)));
  int place = 0;
  for (Datum& field : fields) {
    lua_rawgeti(lua, kTexts, ++place);
    lua_rawgeti(lua, kIsJson, place);
    const std::string_view text = text_at(lua, -2);
    if (lua_isnil(lua, -2)) {
      field = {};
    } else if (lua_toboolean(lua, -1) != 0) {
      field = {Datum::Kind::json, text};
    } else if (field.kind == Datum::Kind::null || field.text != text) {
      field = {Datum::Kind::scripted, text};
    }
    lua_pop(lua, 2);
  }
  return std::nullopt;
}

}  // namespace ttbulk::convert
