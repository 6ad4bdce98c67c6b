#include "support/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <stdexcept>
#include <utility>

#include "support/temp_dir.hpp"
#include "ttbulk/base/error.hpp"

namespace ttbulk::test {
namespace {

struct Pipe {
  base::File reader;
  base::File writer;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
    base::throw_errno("create", "a pipe");
  }
  return {base::File(ends[0], "pipe"), base::File(ends[1], "pipe")};
}

// Output goes to memory files, so that a child never blocks on a reader.
base::File make_capture(const char* name) { return {::memfd_create(name, MFD_CLOEXEC), name}; }

std::string captured(const base::File& file) {
  return read_file(fmt::format("/proc/self/fd/{}", file.descriptor()));
}

std::vector<char*> pointers_to(Strings& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) {
    pointers.push_back(text.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

Strings environment_of(const Command& command) {
  Strings variables = command.environment;  // The first of two equal names wins.
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("TT_CLI_")) {
      variables.emplace_back(*entry);
    }
  }
  return variables;
}

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

Process::Process(const Command& command)
    : out_(make_capture("stdout")), err_(make_capture("stderr")), patience_(command.patience) {
  std::signal(SIGPIPE, SIG_IGN);
  Strings arguments = command.arguments;
  Strings variables = environment_of(command);
  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> envp = pointers_to(variables);

  Pipe in = make_pipe();
  if (!command.input_file.empty()) {
    in.reader = base::File(command.input_file, O_RDONLY);
  }
  const base::File unread = std::move(make_pipe().writer);

  started_ = std::chrono::steady_clock::now();
  pid_ = ::fork();
  if (pid_ < 0) {
    base::throw_errno("start", arguments[0]);
  }
  if (pid_ == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    // A shell starts background jobs with SIGINT ignored, and exec would pass that on.
    std::signal(SIGINT, SIG_DFL);
    std::signal(SIGPIPE, SIG_DFL);
    if (command.file_size_limit != 0) {
      const rlimit limit{command.file_size_limit, command.file_size_limit};
      ::setrlimit(RLIMIT_FSIZE, &limit);
      std::signal(SIGXFSZ, SIG_IGN);
    }
    ::dup2(in.reader.descriptor(), STDIN_FILENO);
    ::dup2((command.closed_stdout ? unread : out_).descriptor(), STDOUT_FILENO);
    ::dup2(err_.descriptor(), STDERR_FILENO);
    if (::chdir(command.directory.c_str()) == 0) {
      ::execvpe(argv[0], argv.data(), envp.data());
    }
    std::perror(argv[0]);
    ::_exit(127);
  }
  ::fcntl(in.writer.descriptor(), F_SETFL, O_NONBLOCK);
  input_ = std::move(in.writer);
}

Process::~Process() {
  if (!outcome_) {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }
}

bool Process::running() {
  reap(WNOHANG);
  return !outcome_;
}

std::string Process::out() const { return captured(out_); }

std::string Process::err() const { return captured(err_); }

void Process::feed(std::string_view bytes) {
  while (input_ && !bytes.empty()) {
    const int descriptor = input_->descriptor();
    await(descriptor, POLLOUT);
    const ssize_t put = ::write(descriptor, bytes.data(), bytes.size());
    if (put >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(put));
    } else if (errno == EPIPE) {
      return;
    }
  }
}

void Process::signal(int number) {
  if (!outcome_) {
    ::kill(pid_, number);
  }
}

Outcome Process::wait() {
  while (!outcome_) {
    const base::File handle(static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0)), "process");
    if (handle.descriptor() >= 0) {
      await(handle.descriptor(), POLLIN);
    }
    reap(0);
  }
  return *outcome_;
}

Outcome Process::kill() {
  signal(SIGKILL);
  return wait();
}

void Process::reap(int options) {
  int status = 0;
  rusage usage{};
  if (outcome_ || ::wait4(pid_, &status, options, &usage) != pid_) {
    return;
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - started_;
  outcome_ = Outcome{.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
                     .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                     .out = captured(out_),
                     .err = captured(err_),
                     .peak_rss_kib = static_cast<std::size_t>(usage.ru_maxrss),
                     .seconds = elapsed.count(),
                     .cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime)};
}

void Process::await(int descriptor, short events) const {
  pollfd request{.fd = descriptor, .events = events};
  if (::poll(&request, 1, static_cast<int>(patience_.count() * 1000)) == 0) {
    throw std::runtime_error(
        fmt::format("process {} hung for {} s; its stderr:\n{}", pid_, patience_.count(), err()));
  }
}

Outcome run(const Command& command, std::string_view input) {
  Process process(command);
  process.feed(input);
  process.close_input();
  return process.wait();
}

}  // namespace ttbulk::test
