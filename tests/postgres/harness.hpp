#pragma once

#include <fmt/core.h>

#include <string>

#include "expect.hpp"
#include "support/postgres_server.hpp"

namespace ttbulk::test {

// Started on first use. Its role `odd`, with kOddPassword, may read everything, and has every
// setting that changes how values are written at an unusual value.
[[nodiscard]] const PostgresServer& postgres();
inline constexpr std::string_view kOddPassword = "0dd-s3cret";

// A fresh space, whose input is PostgreSQL as `odd` sees it.
struct Transfer : Scenario {
  explicit Transfer(const SpaceSpec& spec = {}, Deployment& servers = shared_deployment(Route::box),
                    Route way = Route::box);

  [[nodiscard]] Result query(const std::string& select, const Strings& flags = {}) const;
  // `ttbulk verify --exact` finds nothing.
  void expect_verified(const Strings& flags, Here here = Here::current()) const;
  [[nodiscard]] bool has_datetime() const { return deployment.master().version_at_least(2, 10); }
};

// How many statements of ttbulk's the server is running.
[[nodiscard]] long running_statements();

}  // namespace ttbulk::test

// A test case that needs PostgreSQL.
#define POSTGRES_CASE(name) POSTGRES_CASE_NAMED(name, INTERNAL_CATCH_UNIQUE_NAME(body))
#define POSTGRES_CASE_NAMED(name, body) \
  void body();                          \
  TEST_CASE(name) {                     \
    if (PostgresServer::available()) {  \
      body();                           \
    }                                   \
  }                                     \
  void body()
