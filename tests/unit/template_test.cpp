#include "support/template/template.hpp"

#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "testing.hpp"

namespace graft::testing {
namespace {

std::string rendered(std::string_view text) {
    return Template(text).render(parse_json(R"({
        "Id": "sha256:0123456789", "Size": 12, "Running": false, "Cmd": ["sh", "-c"], "Env": null,
        "Config": {"Labels": {"a.b": "c", "team": "red"}, "Volumes": null}})"));
}

std::string refusal_of_template(std::string_view text) {
    return error_of([&] { rendered(text); });
}

TEST_CASE("a template prints values as Go does") {
    CHECK(rendered("").empty());
    CHECK(rendered("{{.ID}} {{.Size}} {{.Running}} {{.Cmd}} } {") ==
          "sha256:0123456789 12 false [sh -c] } {");
    CHECK(rendered("{{.Config.Labels}} {{.Env}} {{.Config.Volumes}}") ==
          "map[a.b:c team:red] [] map[]");
    CHECK(rendered("{{json .Cmd}} {{json .Env}}") == R"(["sh","-c"] null)");
    CHECK(rendered(R"(a {{- "\t}}" -}}  b{{`\n`}}{{/* }} */}}{{-1}})") == "a\t}}b\\n-1");
}

TEST_CASE("an absent label is no error, but an absent field is") {
    CHECK(rendered(R"([{{index .Config.Labels "x"}}] {{.Config.Labels.x}})") == "[] <no value>");
    CHECK(rendered("{{if .Config.Labels.x}}a{{else}}b{{end}}") == "b");
    CHECK(refusal_of_template("{{.Config.Lables}}") == "graft has no field 'Lables' there");
    CHECK(refusal_of_template("{{.Size.Bytes}}") == "graft has no field 'Bytes' there");
    CHECK(Template(R"({{.Label "a" | upper}})").render({}, [](const std::string& name) {
        return name + "b";
    }) == "AB");
}

TEST_CASE("a template has branches and loops") {
    CHECK(rendered("{{if .Running}}a{{else if .Size}}b{{else}}c{{end}}") == "b");
    CHECK(rendered("{{with .Config.Labels}}{{.team}} {{$.Size}}{{end}} {{.Size}}") == "red 12 12");
    CHECK(rendered("{{range $k, $v := .Config.Labels}}{{$k}}={{$v}};{{end}}") == "a.b=c;team=red;");
    CHECK(rendered("{{range .Env}}a{{else}}none{{end}}") == "none");
    CHECK(rendered("{{range $i, $w := .Cmd}}{{if not $i}}{{continue}}{{end}}{{.}}{{end}}") == "-c");
    CHECK(rendered("{{range .Cmd}}{{range $.Cmd}}{{.}}{{break}}{{end}};{{end}}") == "sh;sh;");
}

TEST_CASE("a variable ends with its block, and an assignment outlasts one") {
    CHECK(rendered("{{$x := 1}}{{range .Cmd}}{{$x := .}}{{end}}{{$x}}") == "1");
    CHECK(rendered("{{$x := 1}}{{range .Cmd}}{{$x = .}}{{end}}{{$x}}") == "-c");
    CHECK(refusal_of_template("{{if 1}}{{$x := 1}}{{end}}{{$x}}") == "$x is not declared");
    CHECK(refusal_of_template("{{$x = 1}}") == "$x is not declared");
}

TEST_CASE("'and' and 'or' stop at the value that decides") {
    CHECK(rendered("{{and .Running (index .Env 0)}} {{or .Size (index .Env 0)}}") == "false 12");
    CHECK(rendered(R"({{and 1 "a"}} {{or 0 "" | len}} {{2 | and 1}})") == "a 0 2");
}

TEST_CASE("a template has Go's functions and Docker's") {
    CHECK(rendered(R"({{index (split .Id ":") 1 | len}} {{slice .Id 7 9}} {{join .Cmd "+"}})") ==
          "10 01 sh+-c");
    CHECK(rendered(R"({{printf "%-4s|%04d|%.2s|%q|%%" "a" .Size .Id "b"}})") ==
          R"(a   |0012|sh|"b"|%)");
    CHECK(rendered(R"({{print 1 2 "a"}}{{println 1 "a"}})") == "1 2a1 a\n");
    CHECK(rendered(R"({{title "a b"}}{{pad "c" 1 2}}{{truncate .Id 3}}{{lower "D"}})") ==
          "A B c  shad");
    CHECK(rendered("{{eq .Size 1 12}} {{lt .Size 2}} {{eq .Env nil}}") == "true false true");
}

TEST_CASE("a malformed template is refused before it has any data") {
    for (const char* bad :
         {"{{", "{{.Id", "{{}}", "{{if .Id}}", "{{end}}", "{{else}}", "{{(.Id}}", "{{.Id)}}",
          "{{\"a}}", "{{\"a\\", "{{`a}}", "{{/* a", "{{.Id |}}", "{{absent 1}}", "{{break}}",
          "{{range .}}{{else}}{{continue}}{{end}}"}) {
        CAPTURE(bad);
        CHECK_THROWS_AS(Template(bad), Error);
    }
    CHECK(contains(refusal_of_template("{{" + std::string(100'000, '(')), "levels of nesting"));
}

TEST_CASE("a function refuses values that it cannot take") {
    for (const char* bad :
         {"{{index .Cmd 2}}", "{{index .Cmd -1}}", "{{slice .Id 9 7}}", "{{slice .Id 0 99}}",
          "{{upper 1}}", "{{eq .Id 1}}", "{{len}}", R"({{printf "%s"}})", R"({{printf "%z" 1}})",
          "{{.Id 1}}", "{{range .Id}}{{end}}"}) {
        CAPTURE(bad);
        CHECK_THROWS_AS(rendered(bad), Error);
    }
}

}  // namespace
}  // namespace graft::testing
