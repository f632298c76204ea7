#include <fstream>
#include <stdexcept>
#include <thread>

#include "pvsutil/CLArgParser.h"
#include "pvsutil/Timer.h"
#include "test/skelcl/session.hpp"

namespace skelcl::test {
namespace {

constexpr float text_test_step = -0.25F;
SKELCL_ADD_DEFINE(text_test_step)
SKELCL_COMMON_DEFINITION(typedef struct { int row, column; } TextTestCell;)
SKELCL_ADD_DEFINE(text_test_step)

template <class A, class B>
struct Pair {};

SKEL_TEST(Text, SourcesComeFromStringsAndStreams) {
  const auto text_of = [](const Source& source) -> std::string { return source; };
  EXPECT_EQ(text_of("a") + text_of(std::string("b")) + text_of({}), "ab");
  std::istringstream stream("\xEF\xBB\xBFone\r\ntwo");
  Source source = stream;
  source.append("three");
  EXPECT_EQ(text_of(source), "one\r\ntwo\nthree");
  EXPECT_EQ(text_of(std::istringstream("x")), "x");
  EXPECT_TRUE(throws<std::exception>([&] { text_of(std::ifstream("/absent/kernel.cl")); }, {"missing"}));
}

SKEL_TEST(Text, CommonDefinitionsComeInOrderAndOnce) {
  const std::string text = detail::common_definitions();
  const std::size_t place =
      text.find("#define text_test_step -0.25\ntypedef struct { int row, column; } TextTestCell;\n");
  ASSERT_NE(place, text.npos) << text;
  EXPECT_EQ(text.rfind("#define text_test_step"), place);
}

SKEL_TEST(Text, CommonDefinitionsReachMapOverlapAndAllPairs) {
  const Session session;
  const Matrix<float> one({1, 1}, 8);
  const std::string body = "{ TextTestCell c = {4, 0}; return c.row * text_test_step * ";
  EXPECT_EQ(
      MapOverlap<float(float)>("float func(input_matrix_t m)" + body + "getData(m, 0, 0); }")(one).front(),
      -8);
  const AllPairs<float(float, float)> pairs(
      "float own(lmatrix_t* l, rmatrix_t* r, const unsigned int d)" + body + "getElementFromRow(l, 0); }",
      "own");
  EXPECT_EQ(pairs(one, one).front(), -8);
}

SKEL_TEST(Text, TypeNamesHaveNoScopes) {
  using detail::util::typeToString;
  struct Inner {};
  EXPECT_EQ(typeToString<unsigned>(), "unsigned int");
  EXPECT_EQ(typeToString<TextTestCell>(), "TextTestCell");
  EXPECT_EQ(typeToString<Inner>(), "Inner");
  EXPECT_EQ(typeToString<float3>(), "float4");
  EXPECT_EQ((typeToString<Pair<Inner, uchar2>>()), "Pair<Inner, uchar2>");
  static_assert(sizeof(double16) == 128 && offsetof(short16, sf) == 30 && alignof(int4) == 16 &&
                std::is_aggregate_v<ulong8>);
}

SKEL_TEST(Pvsutil, TheLoggerShowsSeveritiesUpToItsLevel) {
  std::ostringstream log;
  pvsutil::defaultLogger.setOutput(log);
  LOG_INFO("took ", 12, " ms");
  LOG_DEBUG("hidden");
  pvsutil::defaultLogger.setLoggingLevel(pvsutil::Logger::Severity::Error);
  LOG_WARNING("hidden");
  LOG_ERROR();
  pvsutil::defaultLogger.setLoggingLevel(pvsutil::Logger::Severity::DebugInfo);
  LOG_DEBUG_INFO(1.5);
  pvsutil::defaultLogger.setLoggingLevel(pvsutil::Logger::Severity::Info);
  pvsutil::defaultLogger.setOutput(std::clog);
  const std::string text = log.str();
  EXPECT_EQ(std::ranges::count(text, '\n'), 3) << text;
  EXPECT_TRUE(text.starts_with("[INFO text_test.cpp:") && text.ends_with("] 1.5\n")) << text;
  EXPECT_NE(text.find("] took 12 ms\n[ERROR"), text.npos);
}

SKEL_TEST(Pvsutil, TheTimerCountsWholeMilliseconds) {
  pvsutil::Timer timer;
  timer.restart();
  std::this_thread::sleep_for(std::chrono::milliseconds(3));
  const pvsutil::Timer::time_type elapsed = timer.stop();
  EXPECT_GE(elapsed, 3);
}

using namespace pvsutil::cmdline;

/// Gives the values of some options after those words.
std::string parsed(std::vector<const char*> words) {
  auto size = Arg<std::size_t>(Flags(Short('n'), Long("size")), Description("Elements."), Default(8));
  auto shift = Arg<int>(Flags(Long("shift")), Description("Shift."));
  auto verbose = Arg<bool>(Flags(Long("verbose"), Short('v')), Description("Log."), Default(false));
  auto file = Arg<std::string>(Flags(Long("file")), Description("File."), Default("a.pgm"));
  auto type =
      Arg<device_type>(Flags(Long("type")), Description("Type."), Default<device_type>(device_type::ANY));
  words.insert(words.begin(), "program");
  pvsutil::CLArgParser parser(Description("Tries options."));
  parser.add(&size, &shift).add(verbose, file, type).parse(static_cast<int>(words.size()), words.data());
  std::ostringstream text;
  text << Vector<int>(size).size() << ' ' << shift * shift << ' ' << (verbose ? "on " : "off ") << file << ' '
       << type.getValue();
  return text.str();
}

SKEL_TEST(Pvsutil, OptionsAreParsedOrRejected) {
  EXPECT_EQ(parsed({"--shift", "-3"}), "8 9 off a.pgm ALL");
  EXPECT_EQ(parsed({"-v", "-n", "2", "--file", "my file", "--type", "GPU", "--shift", "1"}),
            "2 1 on my file GPU");
  EXPECT_TRUE(throws<std::invalid_argument>([] { parsed({}); }, {"--shift", "mandatory"}));
  EXPECT_TRUE(throws<std::invalid_argument>([] { parsed({"--shifts"}); }, {"--shifts"}));
  EXPECT_TRUE(throws<std::invalid_argument>([] { parsed({"--shift"}); }, {"needs a value"}));
  EXPECT_TRUE(throws<std::invalid_argument>([] { parsed({"--type", "TPU"}); }, {"--type", "TPU"}));
  for (const char* bad : {"-1", "1x", "1.5", "", "99999999999999999999"})
    EXPECT_TRUE(throws<std::invalid_argument>([&] { parsed({"--size", bad}); }, {"--size", bad}));
}

SKEL_TEST(Pvsutil, HelpListsTheOptionsAndExits) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto ask = [] {
    std::cout.rdbuf(std::cerr.rdbuf());
    parsed({"--help"});
  };
  EXPECT_EXIT(ask(), testing::ExitedWithCode(0), "Tries options.*--size.*default: 8.*--shift.*mandatory");
}

SKEL_TEST(Pvsutil, AssertionsAbortUnlessTheyAreOff) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const int size = 3;
  ASSERT(size == 3);
  EXPECT_DEBUG_DEATH(ASSERT(size == 4), "size == 4");
  EXPECT_DEBUG_DEATH(ASSERT_MESSAGE(size == 4, "it is %d", size), "it is 3");
}

}  // namespace
}  // namespace skelcl::test
