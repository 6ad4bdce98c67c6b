#pragma once

#include <stdexcept>
#include <string_view>

namespace ttbulk::base {

// Ends the run. The message is for the user: it names the cause and what to do.
// A bad row is never an Error; it travels through the pipeline as data.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The command line is wrong.
class UsageError : public Error {
 public:
  using Error::Error;
};

// A wait was given up because the run was asked to stop.
class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted") {}
};

// Throws "cannot <action> <subject>: <text of errno>".
[[noreturn]] void throw_errno(std::string_view action, std::string_view subject);

}  // namespace ttbulk::base
