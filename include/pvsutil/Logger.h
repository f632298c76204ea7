#pragma once

#include <atomic>
#include <iostream>
#include <mutex>
#include <sstream>
#include <string>

namespace pvsutil {

/// Writes whole lines, from any thread.
class Logger {
 public:
  enum class Severity { LogAlways, Error, Warning, Info, Debug, DebugInfo };

  /// Writes its arguments as one line.
  struct Line {
    template <class... Values>
    void operator()(const Values&... values) const {
      if (severity > logger.level_) return;
      std::ostringstream text;
      ((text << values), ...);
      logger.write(*this, text.str());
    }

    Logger& logger;
    Severity severity;
    const char* file;
    int number;
  };

  /// Shows that severity, and those before it.
  void setLoggingLevel(Severity level) { level_ = level; }
  /// The stream must last as long as it is the output.
  void setOutput(std::ostream& output);

 private:
  void write(const Line& line, const std::string& text);

  std::atomic<Severity> level_{Severity::Info};
  std::mutex mutex_;
  std::ostream* output_ = &std::clog;
};

extern Logger defaultLogger;

}  // namespace pvsutil

#define PVSUTIL_LOG(severity)                                                                         \
  (::pvsutil::Logger::Line{::pvsutil::defaultLogger, ::pvsutil::Logger::Severity::severity, __FILE__, \
                           __LINE__})

#define LOG_ERROR(...) PVSUTIL_LOG(Error)(__VA_ARGS__)
#define LOG_WARNING(...) PVSUTIL_LOG(Warning)(__VA_ARGS__)
#define LOG_INFO(...) PVSUTIL_LOG(Info)(__VA_ARGS__)
#define LOG_DEBUG(...) PVSUTIL_LOG(Debug)(__VA_ARGS__)
#define LOG_DEBUG_INFO(...) PVSUTIL_LOG(DebugInfo)(__VA_ARGS__)
