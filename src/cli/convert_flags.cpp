#include "cli/flags.hpp"

namespace ttbulk::cli {

void add_convert_flags(CLI::App& command, convert::Options& options) {
  Section matching(command, "Matching");
  matching.text(
      "--match", "HOW", options.match,
      "Which column feeds which field: header, position, or pairs such as id=1,name=title");
  matching.list("--fields", "NAME[:TYPE[:FORMAT]],...", '\0', options.fields,
                "Names, types and formats of columns, such as id,age:integer,born:date:DD.MM.YYYY");
  matching.list("--set", "FIELD=VALUE", '\0', options.set,
                "Fill a field with a constant, @now, @file, @line or @uuid; may be repeated");
  matching.text("--transform", "SCRIPT", options.transform,
                "Lua that changes or drops rows, or parses lines");

  Section values(command, "Values");
  values.text("--null", "TEXT", options.null_marker, "What stands for null (an empty field)");
  values.text("--dec-sep", "CHARS", options.decimal_separators,
              "Decimal separators (the point, or the comma where a column shows it)");
  values.text("--th-sep", "CHARS", options.thousands_separators,
              "Thousands separators (space, backtick, and what a column shows)");
  values.text("--date-format", "FORMAT", options.date_format,
              "How dates are written: dmy, mdy, iso, a pattern such as DD.MM.YYYY, or Unix time in "
              "s, ms, us or ns");
  values.text("--timezone", "ZONE", options.timezone,
              "The zone of times without an offset, such as Europe/Paris or +03:00 (UTC)");
}

}  // namespace ttbulk::cli
