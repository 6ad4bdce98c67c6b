// Public files, imported and compared on the server with an independent reading of them.
#include <fmt/core.h>

#include <filesystem>

#include "expect.hpp"

namespace ttbulk::test {
namespace {

std::vector<Route> routes_with_corpus() {
  if (environment("TTBULK_CORPUS").empty()) {
    report_skipped("the public corpus, as TTBULK_CORPUS does not name its folder");
    return {};
  }
  return routes();
}

std::string in_corpus(const std::string& name) {
  return std::filesystem::absolute(environment("TTBULK_CORPUS")) / name;
}

Strings sorted(Strings rows) {
  std::sort(rows.begin(), rows.end());
  return rows;
}

// `lua` returns the rows that the file's text, in `text`, should give.
Strings reference_rows(const std::string& path, std::string_view lua) {
  return sorted(lines_of(shared_deployment(Route::box)
                             .entry()
                             .eval(fmt::format("local text, lines = io.open({}):read('*a'), {{}}\n"
                                               "for i, row in ipairs((function() {} end)()) do "
                                               "lines[i] = require('render')(row) end\n"
                                               "return table.concat(lines, '\\n')",
                                               lua_string(path), lua))));
}

ROUTE_CASE("airports.csv reads back equal", routes_with_corpus()) {
  Scenario scenario(route, {.fields = "iata:string name:string city:string? state:string? "
                                      "country:string latitude:number longitude:number"});
  scenario.input = in_corpus("vega-datasets/airports.csv");
  expect(scenario.run(), {.imported = 3376});
  expect_equal(sorted(scenario.rows()), reference_rows(scenario.input, R"(
    local rows = require('csv').load(text, {skip_head_lines = 1})
    for _, row in ipairs(rows) do row[6], row[7] = tonumber(row[6]), tonumber(row[7]) end
    return rows)"));
  expect_equal(scenario.dir.read("success.csv"), read_file(scenario.input));
}

ROUTE_CASE("csv-spectrum reads back as its answers say", routes_with_corpus()) {
  // location_coordinates is left out: its answer upstream does not match its CSV.
  for (const char* name :
       {"comma_in_quotes", "empty", "empty_crlf", "escaped_quotes", "json", "newlines",
        "newlines_crlf", "quotes_and_newlines", "simple", "simple_crlf", "utf8"}) {
    INFO(name);
    std::string csv = read_file(in_corpus(fmt::format("csv-spectrum/csvs/{}.csv", name)));
    // Git may have taken the carriage returns out.
    if (std::string_view(name).ends_with("_crlf") && !csv.contains('\r')) {
      for (std::size_t at = 0; (at = csv.find('\n', at)) != std::string::npos; at += 2) {
        csv.insert(at, "\r");
      }
    }
    const std::string header = csv.substr(0, csv.find_first_of("\r\n"));
    std::string fields;
    for (const char letter : header + ",") {
      fields += letter == ',' ? ":string " : std::string(1, letter);
    }
    const Strings expected = reference_rows(
        in_corpus(fmt::format("csv-spectrum/json/{}.json", name)), fmt::format(R"(
          local rows = require('json').decode(text)
          for i, object in ipairs(rows) do
            rows[i] = {{}}
            for column, key in ipairs(({}):split(',')) do rows[i][column] = object[key] end
          end
          return rows)",
                                                                               lua_string(header)));
    const Scenario scenario(route, {.fields = fields});
    expect(scenario.import(csv, {"--header"}), {.imported = static_cast<long>(expected.size())});
    expect_equal(sorted(scenario.rows()), expected);
  }
}

}  // namespace
}  // namespace ttbulk::test
