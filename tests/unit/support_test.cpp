#include "support/digest.hpp"
#include "support/os/process.hpp"
#include "support/text/encoding.hpp"
#include "support/text/glob.hpp"
#include "support/text/shell_words.hpp"
#include "support/threads/cancel.hpp"
#include "support/threads/pipeline.hpp"
#include "support/threads/tasks.hpp"
#include "support/time.hpp"
#include "testing.hpp"

namespace graft::testing {
namespace {

TEST_CASE("times are read with their zone, and without their fraction") {
    CHECK(parse_rfc3339("2023-11-14T22:13:20Z") == 1'700'000'000);
    CHECK(parse_rfc3339("2023-11-15T06:13:20.999+08:00") == 1'700'000'000);
    for (const char* bad : {"", "2023-11-14", "2023-11-14T22:13:20", "2023-13-14T22:13:20Z",
                            "2023-11-14T22:13:20Zx"}) {
        CHECK_FALSE(parse_rfc3339(bad).has_value());
    }
}

TEST_CASE("a duration is taken as it is written, or refused") {
    CHECK(parse_duration("2592000s") == parse_duration("30d"));
    CHECK_THROWS_AS(parse_duration("999999w"), Error);
}

TEST_CASE("* stays in one name and ** crosses directories") {
    CHECK(glob_matches("dist/*.whl", "dist/.a.whl"));
    CHECK_FALSE(glob_matches("dist/*.whl", "dist/more/a.whl"));
    CHECK(glob_matches("a/**/z", "a/z"));
    CHECK(glob_matches("a/**/z", "a/b/c/z"));
    CHECK_FALSE(glob_matches("a/**/z", "a/bz"));
    CHECK(glob_matches("**.py[co]", "a/b/c.pyc"));
    CHECK(glob_matches("./a/**", "a/b/c"));
    CHECK_FALSE(glob_matches("a/**", "a"));
}

TEST_CASE("words are cut by the shell's quoting, and nothing is expanded") {
    CHECK(split_shell_words(R"( a\ b "c \" \n $d"'e\' '' * )") ==
          std::vector<std::string>{"a b", R"(c " \n $de\)", "", "*"});
    CHECK_THROWS_AS(split_shell_words("'open"), Error);
}

TEST_CASE("percent coding takes empty text, NULs and stray percent signs") {
    CHECK(percent_encode(std::string_view("abc").substr(0, 0)).empty());
    CHECK(percent_encode(std::string_view("a\0~/", 4)) == "a%00~%2F");
    CHECK(percent_decode("a%00%2f%zz+%4") == std::string("a\0/%zz+%4", 9));
}

TEST_CASE("bytes that are not UTF-8 are replaced") {
    CHECK(as_valid_utf8("caf\xC3\xA9 \xFF\n") == "caf\xC3\xA9 \xEF\xBF\xBD\n");
}

TEST_CASE("base64 gives back every length") {
    for (const std::string_view bytes : {"", "a", "ab", "abc", "abcd"}) {
        CHECK(from_base64(to_base64(bytes)) == bytes);
    }
    CHECK_FALSE(from_base64("not base64!"));
}

TEST_CASE("a verified stream never gives all of a wrong blob") {
    for (const char* wrong : {"abd", "ab", "abcd"}) {
        const auto source =
            verified(std::make_unique<Trickle>(wrong, 1), Digest::of("abc"), 3, "it");
        StringSink seen;
        CHECK_THROWS_AS(copy_stream(*source, seen), Error);
        CHECK(seen.take() == "ab");
    }
}

TEST_CASE("pipe threads pass on every byte") {
    std::string bytes;
    for (int i = 0; i < 1'000'000; ++i) {
        bytes += std::to_string(i);
    }
    Trickle source(bytes, 70'001);
    ReadAhead ahead(source);
    Digest received;
    BackgroundSink sink([&](Source& copy) { received = Digest::of(copy); });
    copy_stream(ahead, sink);
    sink.finish();
    CHECK(received == Digest::of(bytes));
}

TEST_CASE("a consumer's failure reaches the writer, and an abandoned stream has no clean end") {
    BackgroundSink failing([](Source& /*bytes*/) { throw Error(ErrorKind::Failed, "no room"); });
    CHECK(error_of([&] { failing.write(std::string(16 * kMiB, 'x')); }) == "no room");

    bool was_interrupted = false;
    BackgroundSink([&](Source& bytes) {
        try {
            drain(bytes);
        } catch (const Interrupted&) {
            was_interrupted = true;
        }
    }).write("half");
    CHECK(was_interrupted);
}

TEST_CASE("the first failure cancels its siblings and is the one reported") {
    CHECK(error_of([] {
              run_together([] { cancellable_sleep(std::chrono::hours(1)); },
                           [] { throw Error(ErrorKind::Failed, "the cause"); });
          }) == "the cause");
}

TEST_CASE("a program's input and outputs may be larger than a pipe") {
    const std::string input(kMiB, 'x');
    const auto result =
        run_command({.arguments = {"sh", "-c", "tee /dev/stderr; exit 3"}, .input = input});
    CHECK(result.status == 3);
    CHECK((result.out == input && result.err == input));
}

}  // namespace
}  // namespace graft::testing
