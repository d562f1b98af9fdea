#include "support/text/encoding.hpp"
#include "support/text/option_list.hpp"
#include "support/text/strings.hpp"
#include "testing.hpp"

namespace graft::testing {
namespace {

TEST_CASE("an option is taken by any of its spellings, and its last value counts") {
    OptionList options(R"(Type=bind,src=/a,"source=/b,c=d",,target=)");
    CHECK(options.take({"type"}) == "bind");
    CHECK(options.take({"source", "src"}) == "/b,c=d");
    CHECK(options.take({"target"}) == std::string());
    CHECK_FALSE(options.take({"type"}).has_value());
    CHECK_NOTHROW(options.require_all_taken());
}

TEST_CASE("a switch among options is true without a value") {
    OptionList options("ro;a=False;b=1;c=yes", ';');
    CHECK(options.take_switch({"readonly", "ro"}) == true);
    CHECK(options.take_switch({"a"}) == false);
    CHECK(options.take_switch({"b"}) == true);
    CHECK_FALSE(options.take_switch({"d"}).has_value());
    CHECK(
        contains(error_of([&] { options.take_switch({"c"}); }), "'yes' is neither true nor false"));
}

TEST_CASE("options' values are changed after they have been cut") {
    OptionList options("id=a,ro");
    options.change_values([](const std::string& value) { return value + ",b"; });
    CHECK(options.take({"id"}) == "a,b");
    CHECK(options.take_switch({"ro"}) == true);
}

TEST_CASE("an option that is malformed, or that nobody asked for, is refused by name") {
    CHECK_THROWS_AS(OptionList("\"a=b"), Error);
    OptionList options("type,traget=/a");
    CHECK(error_of([&] { options.take({"type"}); }) == "'type' needs a value, as in type=VALUE");
    CHECK(contains(error_of([&] { options.require_all_taken(); }), "'traget'"));
}

TEST_CASE("a hint names a word only if it looks mistyped") {
    const std::vector<std::string_view> words{"ps",   "publish", "run", "start",
                                              "gpus", "net",     "tty", "security-opt"};
    for (const auto& [typed, meant] :
         {std::pair("pubish", "publish"), std::pair("rnu", "run"), std::pair("RUN", "run"),
          std::pair("startt", "start"), std::pair("secrity-opts", "security-opt")}) {
        CHECK(suggest(typed, words) == fmt::format("did you mean '{}'?", meant));
    }
    for (const char* other : {"push", "cpus", "init", "uts", "stats", "restart", "rum", "p", ""}) {
        CHECK(suggest(other, words) == "use one of: " + join(words, ", "));
    }
    CHECK(suggest("a", {}).empty());
}

TEST_CASE("of equally near words, a hint names the one that was more likely meant") {
    CHECK(suggest("psh", {"ps", "push"}) == "did you mean 'push'?");
    CHECK(suggest("top", {"stop", "tops"}) == "did you mean 'tops'?");
}

TEST_CASE("text is counted and cut by its characters") {
    CHECK(count_characters("aé…") == 3);
    CHECK(first_characters("aé…", 2) == "aé");
    CHECK(first_characters("aé…", 9) == "aé…");
    CHECK(first_characters("é", 0).empty());
}

}  // namespace
}  // namespace graft::testing
