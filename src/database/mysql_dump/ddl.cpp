#include "ttbulk/database/mysql_dump/ddl.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <map>
#include <span>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::database::mysql_dump {
namespace {

// The most that a decimal holds on every Tarantool.
constexpr unsigned kDecimalDigits = 38;

struct Token {
  // A group is what a pair of parentheses encloses.
  enum class Form : std::uint8_t { word, name, literal, group, sign };

  Form form;
  // A name's is without its quotes.
  std::string text;

  [[nodiscard]] bool is(std::string_view keyword) const {
    return form == Form::word && base::equal_ignoring_case(text, keyword);
  }
};

using Form = Token::Form;
using Tokens = std::span<const Token>;

bool is_word_byte(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  return code >= 0x80 || std::isalnum(code) != 0 || byte == '_' || byte == '$';
}

class Lexer {
 public:
  explicit Lexer(std::string_view sql) : rest_(sql) {}

  std::vector<Token> tokens() {
    std::vector<Token> found;
    while (skip_blanks()) {
      found.push_back(rest_.front() == '(' ? group() : token());
    }
    return found;
  }

 private:
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // Comments that MySQL runs, /*!80023 like this */, hold nothing that bears on values or keys.
  bool skip_blanks() {
    while (!rest_.empty()) {
      if (rest_.starts_with("/*")) {
        const std::size_t end = rest_.find("*/", 2);
        take(end == rest_.npos ? end : end + 2);
      } else if (rest_.starts_with('#') ||
                 (rest_.starts_with("--") && rest_.find_first_of(" \t\r\n", 2) == 2)) {
        take(rest_.find('\n'));
      } else if (std::isspace(static_cast<unsigned char>(rest_.front())) != 0) {
        take(1);
      } else {
        return true;
      }
    }
    return false;
  }

  Token token() {
    const char first = rest_.front();
    if (first == '`' || first == '"' || first == '\'') {
      return {first == '\'' ? Form::literal : Form::name, quoted_text(first)};
    }
    const auto length =
        static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_word_byte) - rest_.begin());
    return {length == 0 ? Form::sign : Form::word, std::string(take(length == 0 ? 1 : length))};
  }

  std::string quoted_text(char quote) {
    std::string text;
    for (take(1); !rest_.empty();) {
      const char byte = take(1).front();
      if (byte == quote && !rest_.starts_with(quote)) {
        return text;
      }
      if (byte == quote || (byte == '\\' && quote == '\'')) {
        text += take(1);
      } else {
        text += byte;
      }
    }
    throw base::Error("a quote is never closed");
  }

  Token group() {
    take(1);
    const char* const start = rest_.data();
    for (long depth = 1; skip_blanks();) {
      depth += rest_.front() == '(' ? 1 : 0;
      depth -= rest_.front() == ')' ? 1 : 0;
      if (depth == 0) {
        return {Form::group, std::string(start, take(1).data())};
      }
      token();
    }
    throw base::Error("a parenthesis is never closed");
  }

  std::string_view rest_;
};

// The items of a group, none of them empty.
std::vector<std::vector<Token>> items_of(const Token& group) {
  std::vector<std::vector<Token>> items(1);
  for (Token& token : Lexer(group.text).tokens()) {
    if (token.form == Form::sign && token.text == ",") {
      items.emplace_back();
    } else {
      items.back().push_back(std::move(token));
    }
  }
  if (std::ranges::any_of(items, &std::vector<Token>::empty)) {
    throw base::Error("a list of columns has an empty item");
  }
  return items;
}

bool has(Tokens tokens, std::string_view keyword) {
  return std::ranges::any_of(tokens, [&](const Token& token) { return token.is(keyword); });
}

bool has(Tokens tokens, std::string_view first, std::string_view second) {
  return std::ranges::adjacent_find(tokens, [&](const Token& left, const Token& right) {
           return left.is(first) && right.is(second);
         }) != tokens.end();
}

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char byte) { return std::tolower(byte); });
  return text;
}

bool is_among(const Token& token, std::string_view words) {
  return token.form == Form::word &&
         fmt::format(" {} ", words).contains(fmt::format(" {} ", lower_case(token.text)));
}

struct Family {
  std::string_view names;
  Kind kind;
  std::string_view type;
  std::string_view format = {};
};

constexpr auto kFamilies = std::to_array<Family>({
    {"tinyint smallint mediumint int integer bigint bool boolean", Kind::number, "integer"},
    {"year", Kind::number, "unsigned"},
    {"decimal numeric dec fixed", Kind::number, "decimal"},
    {"float double real", Kind::number, "double"},
    {"bit", Kind::bit, "unsigned"},
    {"date datetime", Kind::date, "datetime"},
    {"timestamp", Kind::timestamp, "datetime"},
    {"char varchar tinytext text mediumtext longtext enum set time", Kind::text, "string"},
    {"json", Kind::text, "any", kJsonFormat},
    {"binary varbinary tinyblob blob mediumblob longblob vector geometry point linestring polygon "
     "multipoint multilinestring multipolygon geometrycollection geomcollection",
     Kind::binary, "varbinary"},
});

// `type` is what follows the column's name.
Column column_of(const std::string& name, Tokens type, const Family& family) {
  Column column{.name = name,
                .type = std::string(family.type),
                .format = std::string(family.format),
                .nullable = !has(type, "not", "null")};
  if (column.type == "integer" && (has(type, "unsigned") || has(type, "zerofill"))) {
    column.type = "unsigned";
  }
  if (column.type == "decimal" && type.size() > 1 && type[1].form == Form::group) {
    const std::string_view size = base::trimmed(type[1].text);
    unsigned digits = 0;
    std::from_chars(size.data(), size.data() + size.size(), digits);
    column.type = digits > kDecimalDigits ? "string" : "decimal";
  }
  return column;
}

class TableParser {
 public:
  Definition parse(const Token& body) {
    for (const std::vector<Token>& item : items_of(body)) {
      if (is_among(item.front(),
                   "primary unique constraint key index fulltext spatial foreign check")) {
        add_index(item);
      } else {
        add_column(item);
      }
    }
    choose_key();
    return std::move(table_);
  }

 private:
  using Key = std::vector<std::string>;

  void add_column(Tokens item) {
    if (item.size() < 2 || (item[0].form != Form::word && item[0].form != Form::name) ||
        item[1].form != Form::word) {
      throw base::Error(
          fmt::format("expected a column's name and type at {}", base::quoted(item[0].text)));
    }
    const std::string& name = item[0].text;
    const Tokens type = item.subspan(1);
    if (has(type, "primary", "key") || has(type, "unique")) {
      add_key({name}, has(type, "primary", "key"));
    }
    if (has(type, "as")) {
      table_.generated.push_back(name);
      return;
    }
    if (!places_.emplace(lower_case(name), table_.kinds.size()).second) {
      throw base::Error(fmt::format("two columns are named {}", base::quoted(name)));
    }
    const auto* const known = std::ranges::find_if(
        kFamilies, [&](const Family& family) { return is_among(type[0], family.names); });
    const Family family = known != kFamilies.end() ? *known : Family{.kind = Kind::unknown};
    table_.declaration.columns.push_back(column_of(name, type, family));
    table_.kinds.push_back(family.kind);
  }

  void add_index(Tokens item) {
    const auto parts = std::ranges::find(item, Form::group, &Token::form);
    const Tokens head(item.begin(), parts);
    if (parts == item.end() || !(has(head, "primary") || has(head, "unique"))) {
      return;
    }
    Key key;
    for (const std::vector<Token>& part : items_of(*parts)) {
      if (part.front().form == Form::group) {
        return;  // An index over an expression.
      }
      key.push_back(part.front().text);
    }
    add_key(std::move(key), has(head, "primary"));
  }

  void add_key(Key key, bool primary) {
    if (primary) {
      primary_ = std::move(key);
    } else {
      unique_.push_back(std::move(key));
    }
  }

  Column* column_named(const std::string& name) {
    const auto place = places_.find(lower_case(name));
    return place == places_.end() ? nullptr : &table_.declaration.columns[place->second];
  }

  // As in InnoDB, a unique index over columns that are never null stands in for a primary key.
  void choose_key() {
    for (const std::string& name : primary_) {
      if (Column* column = column_named(name)) {
        column->nullable = false;
      }
    }
    if (!primary_.empty()) {
      unique_.insert(unique_.begin(), primary_);
    }
    const auto key = std::ranges::find_if(unique_, [&](const Key& names) {
      return std::ranges::all_of(names, [&](const std::string& name) {
        const Column* column = column_named(name);
        return column != nullptr && !column->nullable;
      });
    });
    if (key != unique_.end()) {
      for (const std::string& name : *key) {
        table_.declaration.key.push_back(column_named(name)->name);
      }
    }
  }

  Definition table_;
  // By name in lower case.
  std::map<std::string, std::size_t> places_;
  Key primary_;
  std::vector<Key> unique_;
};

}  // namespace

Definition parse_ddl(std::string_view sql) {
  const std::vector<Token> tokens = Lexer(sql).tokens();
  const auto create = std::ranges::adjacent_find(tokens, [](const Token& left, const Token& right) {
    return left.is("create") && right.is("table");
  });
  const auto body = std::ranges::find(create, tokens.end(), Form::group, &Token::form);
  if (body == tokens.end()) {
    throw base::Error("there is no CREATE TABLE with columns");
  }
  return TableParser().parse(*body);
}

}  // namespace ttbulk::database::mysql_dump
