#include <CLI/App.hpp>

#include "ttbulk/cli/input_flags.hpp"

namespace ttbulk::cli {
namespace {

// CLI11 takes an empty value for an unset optional, but `--th-sep ''` means "none".
CLI::Option* add_text(CLI::App& command, const std::string& name,
                      std::optional<std::string>& target, const std::string& description) {
  return command.add_option_function<std::string>(
      name, [&target](const std::string& text) { target = text; }, description);
}

}  // namespace

void add_convert_flags(CLI::App& command, convert::Options& options) {
  const std::string matching = "Matching";
  command
      .add_option("--match", options.match,
                  "Which column feeds which field: header, position, or pairs such as "
                  "id=1,name=title")
      ->type_name("HOW")
      ->group(matching);
  command
      .add_option(
          "--fields", options.fields,
          "Names, types and formats of columns, such as id,age:integer,born:date:DD.MM.YYYY")
      ->type_name("NAME[:TYPE[:FORMAT]],...")
      ->allow_extra_args(false)
      ->group(matching);
  command
      .add_option("--set", options.set,
                  "Fill a field with a constant, @now, @file, @line or @uuid; may be repeated")
      ->type_name("FIELD=VALUE")
      ->allow_extra_args(false)
      ->group(matching);
  command
      .add_option("--transform", options.transform,
                  "A Lua script that changes or drops rows, or parses lines")
      ->type_name("SCRIPT")
      ->group(matching);

  const std::string values = "Values";
  add_text(command, "--null", options.null_marker,
           "The text that stands for null (default: an empty field)")
      ->group(values);
  add_text(command, "--dec-sep", options.decimal_separators,
           "Decimal separators (default: the point, or the comma where a column shows it)")
      ->type_name("CHARS")
      ->group(values);
  add_text(command, "--th-sep", options.thousands_separators,
           "Thousands separators (default: space, backtick, and what a column shows)")
      ->type_name("CHARS")
      ->group(values);
  command
      .add_option("--date-format", options.date_format,
                  "How dates are written: dmy, mdy, iso, a pattern such as DD.MM.YYYY, or Unix "
                  "time in s, ms, us or ns")
      ->type_name("FORMAT")
      ->group(values);
  command
      .add_option(
          "--timezone", options.timezone,
          "The zone of times without an offset, such as Europe/Paris or +03:00 (default: UTC)")
      ->type_name("ZONE")
      ->group(values);
}

}  // namespace ttbulk::cli
