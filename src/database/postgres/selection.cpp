#include "database/postgres/selection.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <map>
#include <optional>

#include "ttbulk/base/nearest.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::database::postgres {
namespace {

constexpr int kMostSnapshots = 10;

std::string cell(const Result& result, int column, int row = 0) {
  return PQgetvalue(result.get(), row, column);
}

struct Relation {
  std::string oid;
  // With its schema, as SQL spells it.
  std::string name;
  char kind = 0;
  // Tables that inherit from it add their rows, and may repeat its keys.
  bool has_heirs = false;
  std::uint64_t estimated_rows = 0;
  bool hides_rows = false;
};

constexpr std::string_view kRelations =
    " FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace"
    " WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND ";

std::optional<Relation> relation_where(Connection& connection, std::string_view condition,
                                       const std::string& name) {
  const Result found = connection.run(
      fmt::format("SELECT c.oid, pg_catalog.format('%I.%I', n.nspname, c.relname), c.relkind,"
                  " c.relkind = 'r' AND EXISTS"
                  " (SELECT FROM pg_catalog.pg_inherits WHERE inhparent = c.oid),"
                  " greatest(c.reltuples, 0)::int8, pg_catalog.row_security_active(c.oid){}{}",
                  kRelations, condition),
      {name});
  if (PQntuples(found.get()) != 1) {
    return std::nullopt;
  }
  return Relation{cell(found, 0),
                  cell(found, 1),
                  cell(found, 2).front(),
                  cell(found, 3) == "t",
                  std::stoull(cell(found, 4)),
                  cell(found, 5) == "t"};
}

// The name as it is, so that Orders needs no quotes; or else as SQL reads it.
Relation find_relation(Connection& connection, const std::string& name) {
  std::optional<Relation> found =
      relation_where(connection,
                     "(c.relname::text = $1 AND pg_catalog.pg_table_is_visible(c.oid)"
                     " OR n.nspname || '.' || c.relname = $1)",
                     name);
  if (found) {
    return *found;
  }
  const Result known = connection.run(
      fmt::format("SELECT c.oid::regclass, c.relname{}n.nspname <> 'information_schema'"
                  " AND n.nspname !~ '^pg_'",
                  kRelations));
  std::string refusal;
  try {
    found = relation_where(connection, "c.oid = pg_catalog.to_regclass($1)", name);
  } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch)
    // It is no name in SQL either.
  }
  if (found) {
    return *found;
  }
  std::vector<std::string> names;
  for (int row = 0; row < PQntuples(known.get()); ++row) {
    if (base::equal_ignoring_case(cell(known, 1, row), name)) {
      refusal = fmt::format("; did you mean {}?", cell(known, 0, row));
    }
    names.push_back(cell(known, 0, row));
  }
  throw base::Error(fmt::format("{} has no table or view {}{}", connection.name(),
                                base::quoted(name, 200),
                                refusal.empty() ? base::suggestion(name, names) : refusal));
}

// Settings that change how values are written, or would end a long read. DateStyle keeps its order
// of day and month, which the query's own dates may rely on.
void fix_settings(Connection& connection, const std::optional<Relation>& relation) {
  std::vector<std::string_view> settings{
      "DateStyle = ISO", "IntervalStyle = iso_8601", "extra_float_digits = 3", "bytea_output = hex",
      "statement_timeout = 0", "idle_in_transaction_session_timeout = 0",
      // Unordered rows then come in the same order each time.
      "synchronize_seqscans = off"};
  // The zone is part of what a query or a view means.
  if (relation && relation->kind != 'v') {
    settings.insert(settings.end(), {"TimeZone = 'UTC'", "max_parallel_workers_per_gather = 0"});
  }
  // Such a database holds any bytes. Bad ones should cost their row, and not the whole read.
  if (connection.setting("server_encoding") == "SQL_ASCII") {
    settings.emplace_back("client_encoding = SQL_ASCII");
  }
  for (const std::string_view setting : settings) {
    connection.run(fmt::format("SET LOCAL {}", setting));
  }
}

class Types {
 public:
  explicit Types(Connection& connection) : connection_(connection) {}

  const Type& of(const std::string& oid) {
    const auto known = known_.find(oid);
    return known != known_.end() ? known->second : known_[oid] = look_up(oid);
  }

 private:
  // By the function that writes it, which a domain shares with its base type.
  Type look_up(const std::string& oid) {
    static const std::map<std::string_view, Kind> kinds{
        {"boolout", Kind::boolean},       {"int2out", Kind::integer},
        {"int4out", Kind::integer},       {"int8out", Kind::integer},
        {"oidout", Kind::integer},        {"float4out", Kind::floating},
        {"float8out", Kind::floating},    {"numeric_out", Kind::numeric},
        {"cash_out", Kind::numeric},      {"date_out", Kind::moment},
        {"timestamp_out", Kind::moment},  {"timestamptz_out", Kind::moment},
        {"interval_out", Kind::interval}, {"uuid_out", Kind::uuid},
        {"byteaout", Kind::bytea},        {"json_out", Kind::json},
        {"jsonb_out", Kind::json},        {"array_out", Kind::array}};
    const Result row = connection_.run(
        "SELECT p.proname, t.typbasetype, t.typelem, t.typdelim FROM pg_catalog.pg_type t"
        " JOIN pg_catalog.pg_proc p ON p.oid = t.typoutput WHERE t.oid = $1",
        {oid});
    const auto kind = PQntuples(row.get()) == 1 ? kinds.find(cell(row, 0)) : kinds.end();
    if (kind == kinds.end()) {
      return {};
    }
    if (kind->second != Kind::array) {
      return {.kind = kind->second, .is_money = kind->first == "cash_out"};
    }
    if (cell(row, 1) != "0") {
      return of(cell(row, 1));
    }
    return {.kind = Kind::array,
            .element = std::make_shared<Type>(of(cell(row, 2))),
            .delimiter = cell(row, 3).front()};
  }

  Connection& connection_;
  std::map<std::string, Type> known_;
};

Column column_of(std::string name, const Type& type) {
  // In the order of Kind.
  constexpr std::array kTypeNames{"string",    "boolean",  "integer",  "double",
                                  "decimal",   "datetime", "interval", "uuid",
                                  "varbinary", "any",      "array"};
  return {.name = std::move(name),
          .type = kTypeNames.at(static_cast<std::size_t>(type.kind)),
          .format = std::string(type.leaf().kind == Kind::json ? kJsonFormat : "")};
}

// Notes which columns cannot be null, and the primary key. Returns its columns' places from 1.
std::vector<std::string> read_constraints(Connection& connection, const Relation& relation,
                                          Declaration& declaration) {
  const Result columns = connection.run(
      "SELECT a.attname, a.attnotnull, a.attnum = ANY (k.conkey) FROM pg_catalog.pg_attribute a"
      " LEFT JOIN pg_catalog.pg_constraint k ON k.conrelid = a.attrelid AND k.contype = 'p'"
      " WHERE a.attrelid = $1 ORDER BY pg_catalog.array_position(k.conkey, a.attnum)",
      {relation.oid});
  std::vector<std::string> key;
  for (int row = 0; row < PQntuples(columns.get()) && !relation.has_heirs; ++row) {
    const auto column =
        std::ranges::find(declaration.columns, cell(columns, 0, row), &Column::name);
    if (column == declaration.columns.end()) {
      continue;
    }
    column->nullable = cell(columns, 1, row) != "t";
    if (cell(columns, 2, row) == "t") {
      declaration.key.push_back(column->name);
      key.push_back(fmt::format("source.c{}", column - declaration.columns.begin()));
    }
  }
  return key;
}

// Columns go by number, so that their names need no quoting and may repeat.
std::string select_from(const std::string& source, const std::vector<Type>& types) {
  std::vector<std::string> aliases;
  std::vector<std::string> values;
  for (const Type& type : types) {
    aliases.push_back(fmt::format("c{}", aliases.size()));
    values.push_back(aliases.back() + (!type.leaf().is_money ? ""
                                       : type.element        ? "::numeric[]"
                                                             : "::numeric"));
  }
  return fmt::format("SELECT {} FROM {} AS source ({})", fmt::join(values, ", "), source,
                     fmt::join(aliases, ", "));
}

Result describe_source(Connection& connection, const std::string& source) {
  return connection.describe(fmt::format("SELECT * FROM {} AS source", source));
}

// The query, in a form that can follow FROM. A refusal would end a transaction, so none is open.
std::string as_subquery(Connection& connection, std::string query) {
  // Only text that is one statement by itself cannot reach out of the parentheses.
  std::ignore = connection.describe(query);
  for (;;) {
    // The line break ends a last comment.
    std::string source = fmt::format("({}\n)", query);
    try {
      std::ignore = describe_source(connection, source);
      return source;
    } catch (const Refusal& refusal) {
      // Only the server knows the semicolon that ends the statement from one in a comment.
      const std::size_t last = query.rfind(';');
      if (last == std::string::npos || std::strchr(refusal.what(), ';') == nullptr) {
        throw Refusal(
            fmt::format("{}; --query takes one SELECT, which changes nothing", refusal.what()));
      }
      query.erase(last);
    }
  }
}

// A table that is emptied, rewritten or replaced after the snapshot was taken looks empty in it.
// Planning locks every table that `select` names, and may have had to wait for just such a change.
bool snapshot_serves(Connection& connection, const std::string& select) {
  connection.run("EXPLAIN " + select);
  const Result outdated = connection.run(
      "SELECT FROM pg_catalog.pg_locks l LEFT JOIN pg_catalog.pg_class c ON c.oid = l.relation"
      " WHERE l.pid = pg_catalog.pg_backend_pid() AND l.locktype = 'relation' AND (c.oid IS NULL"
      " OR c.relfilenode NOT IN (0, pg_catalog.pg_relation_filenode(c.oid)))");
  return PQntuples(outdated.get()) == 0;
}

// Leaves the transaction open in which the rows are to be read.
Selection begin_reading(Connection& connection, const Options& options) {
  std::optional<Relation> relation;
  if (options.query.empty()) {
    relation = find_relation(connection, options.table);
  }
  if (relation && relation->hides_rows) {
    throw base::Error(fmt::format(
        "{0}: row-level security may hide rows of {1} from this role; use one with BYPASSRLS, or "
        "--query 'TABLE {1}' for the rows that it sees",
        connection.name(), relation->name));
  }
  const std::string source = relation ? relation->name : as_subquery(connection, options.query);
  connection.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  fix_settings(connection, relation);
  // This waits before the snapshot is taken, so the first one serves.
  if (relation && (relation->kind == 'r' || relation->kind == 'p')) {
    connection.run(fmt::format("LOCK TABLE {} IN ACCESS SHARE MODE", relation->name));
  }
  const Result shape = describe_source(connection, source);
  if (PQnfields(shape.get()) == 0) {
    throw base::Error(fmt::format("{}: {} has no columns", connection.name(),
                                  relation ? relation->name : "the query"));
  }

  Selection selection;
  Table& table = selection.table;
  table.declaration.live = true;
  Types types(connection);
  for (int column = 0; column < PQnfields(shape.get()); ++column) {
    selection.types.push_back(types.of(std::to_string(PQftype(shape.get(), column))));
    table.declaration.columns.push_back(
        column_of(PQfname(shape.get(), column), selection.types.back()));
  }
  std::string& select = selection.select = select_from(source, selection.types);
  if (relation) {
    table.declaration.name = relation->name;
    table.size = relation->estimated_rows;
    if (const auto key = read_constraints(connection, *relation, table.declaration); !key.empty()) {
      select += fmt::format(" ORDER BY {}", fmt::join(key, ", "));
    }
  }
  if (options.limit) {
    const auto limit =
        std::min<std::uint64_t>(*options.limit, std::numeric_limits<std::int64_t>::max());
    select += fmt::format(" LIMIT {}", limit);
    table.size = std::min(table.size, limit);
  }
  return selection;
}

}  // namespace

Selection select_rows(Connection& connection, const Options& options) {
  for (int snapshots = 0; snapshots < kMostSnapshots; ++snapshots) {
    Selection selection = begin_reading(connection, options);
    if (snapshot_serves(connection, selection.select)) {
      return selection;
    }
    connection.run("ROLLBACK");
  }
  throw base::Error(fmt::format(
      "{}: its tables are truncated or rewritten all the time; run again once that has ended",
      connection.name()));
}

}  // namespace ttbulk::database::postgres
