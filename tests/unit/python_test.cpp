#include "layers/python/entry_points.hpp"
#include "layers/python/record.hpp"
#include "layers/python/requirement.hpp"
#include "layers/python/version.hpp"
#include "support/text/strings.hpp"
#include "testing.hpp"

namespace graft::testing {
namespace {

TEST_CASE("versions are ordered as PEP 440 says") {
    const auto ascending = split(
        "0.9 1.dev1 1a1.dev1 1a1 1a1.post1 1b2 1rc1 1 1.post1.dev1 1-1 1.0.1 1.9 1.10 1!0.1", ' ');
    for (std::size_t i = 0; i < ascending.size(); ++i) {
        for (std::size_t j = 0; j < ascending.size(); ++j) {
            CAPTURE(ascending[i], ascending[j]);
            CHECK(satisfies(ascending[i], ">=" + std::string(ascending[j])) == (i >= j));
        }
    }
}

TEST_CASE("specifiers treat local versions, wildcards and pre-releases as pip does") {
    CHECK(satisfies("2.9.0+rocm7.2", "==2.9"));
    CHECK(satisfies("V1.0-ALPHA.1+a_b", "==1a1+a.b"));
    CHECK_FALSE(satisfies("2.9.0+rocm7.2", "==2.9.0+cu126"));
    CHECK_FALSE(satisfies("2.9.0a0+gitabc", ">=2.9.0"));
    CHECK(satisfies("1.4.5", "~=1.4.2, !=1.3.*"));
    CHECK_FALSE(satisfies("1.5", "~=1.4.2"));
    CHECK_FALSE(satisfies("2rc1", "<2"));
    CHECK_FALSE(satisfies("2.post1", ">2"));
    CHECK(satisfies("anything", ""));
    CHECK_THROWS_AS(satisfies("1", "=>1"), Error);
}

TEST_CASE("markers compare versions as versions, and 'and' binds tighter than 'or'") {
    const MarkerValues values{{"python_version", "3.10"}, {"os_name", "posix"}, {"extra", ""}};
    CHECK(marker_holds("python_version > '3.9'", values));
    CHECK(marker_holds(R"(os.name=="posix" or extra == 'a' and extra == 'b')", values));
    CHECK_FALSE(marker_holds("(os_name == 'posix' or extra == 'a') and extra == 'b'", values));
    CHECK(marker_holds("'nt' not in os_name and python_version in '3.9 3.10'", values));
    CHECK_THROWS_AS(marker_holds("platform_release > '5'", values), Error);
}

TEST_CASE("a requirement's parts are told apart") {
    const auto plain = Requirement::parse("A.b [x,y] (>= 1, <2) ; extra == 'z'");
    CHECK(normalize_project_name(plain.name) == "a-b");
    CHECK(plain.specifiers == ">=1,<2");
    CHECK(plain.marker == "extra == 'z'");
    CHECK(Requirement::parse("a @ https://h/a;b.whl ; os_name == 'nt'").marker ==
          "os_name == 'nt'");
}

TEST_CASE("RECORD quotes what CSV must") {
    const std::vector<RecordRow> rows{{.path = "\"a\", b\n"}, RecordRow::of("c", "")};
    Record record;
    std::ranges::for_each(rows, [&](const RecordRow& row) { record.put(row); });
    StringSink csv;
    record.write_to(csv);
    const std::string text = csv.take();
    CHECK(text ==
          "\"\"\"a\"\", b\n\",,\r\nc,sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0\r\n");
    std::vector<RecordRow> read;
    for_each_record_row(text + "\n", [&](const RecordRow& row) { read.push_back(row); });
    CHECK(read == rows);
}

TEST_CASE("pip's own scripts are named for the image's Python") {
    std::vector<std::string> names;
    for (const auto& [name, target] :
         parse_entry_points("[console_scripts]\npip=p:m\npip3.8=p:m\npipx=p:m", 12)) {
        names.push_back(name);
    }
    CHECK(join(names, " ") == "pip pip3 pip3.12 pipx");
}

}  // namespace
}  // namespace graft::testing
