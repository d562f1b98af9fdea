#include "dockerfile/stages.hpp"
#include "harness.hpp"
#include "layers/change/ignore_rules.hpp"
#include "recipe/checks/parsers.hpp"
#include "recipe/portable.hpp"
#include "recipe/recipe_file.hpp"
#include "registry/remote/challenge.hpp"
#include "resolve/inputs/ci_workflow.hpp"
#include "runtime/process_spec.hpp"
#include "support/http/message.hpp"
#include "support/json.hpp"
#include "support/secrets/masking.hpp"
#include "support/template/template.hpp"
#include "support/text/encoding.hpp"
#include "support/text/glob.hpp"
#include "support/text/option_list.hpp"
#include "support/text/shell_words.hpp"
#include "support/text/strings.hpp"

namespace graft::fuzz {
namespace {

/// A recipe's files are what follows a NUL in the input.
class Attached final : public SuiteFiles {
public:
    explicit Attached(std::string_view text) : text_(text) {}
    std::string read(const std::string& /*from*/) override { return text_; }
    void warn(const std::string& /*message*/) override {}

private:
    std::string text_;
};

void names(const std::string& input) {
    accepts([&] {
        const Reference name = Reference::parse(input);
        const auto again = [&] {
            return Reference::parse(name.repository.familiar() + name.selector.suffix()).repository;
        };
        require(accepts(again) && again() == name.repository, "a name can be read as it is shown");
    });
    accepts([&] { static_cast<void>(Location::parse(input).str()); });
    accepts([&] { Platform::parse(input); });
    accepts([&] {
        require(!contains(ImagePath::parse(input).str() + "/", "/../"), "a path cannot climb");
    });
    date_in_tag(input);
}

void headers(const std::string& input) {
    parse_challenge(input);
    without_secrets_in(input);
    const HttpResponse response{
        .url = Url::parse("https://user:hush@registry.test/v2/"),
        .status = 429,
        .headers = {{"location", input}, {"link", input}, {"retry-after", input}}};
    accepts([&] { static_cast<void>(response.next_page()); });
    accepts([&] { throw status_error(response); });
    accepts([&] {
        const Url next = response.location();
        require(next.origin() == response.url.origin() || contains(input, "hush") ||
                    !contains(next.str(), "hush"),
                "a login stays with its host");
        static_cast<void>(next.with_escaped_path().file_name());
    });
}

void values(const std::string& input) {
    accepts([&] { parse_duration(input); });
    accepts([&] { parse_size(input); });
    accepts([&] { parse_share(input); });
    accepts([&] { parse_day(input); });
    accepts([&] { decode_text_file(input); });
    parse_rfc3339(input);
    from_base64(input);
    require(
        from_base64(to_base64(input)) == input && percent_decode(percent_encode(input)) == input,
        "encodings can be undone");
}

void dockers_values(const std::string& input) {
    accepts([&] {
        const Template parsed(input);
        // Loops in loops, and long chains of functions, may rightly take any time.
        if (input.size() <= 200 && input.find("range") == input.rfind("range")) {
            static_cast<void>(parsed.render(
                {{"Id", "a:b"}, {"Size", 1}, {"Cmd", {"sh", nullptr}}, {"Labels", {{"a", "b"}}}},
                [](const std::string& name) { return name; }));
        }
    });
    accepts([&] {
        OptionList options(input);
        options.take({"type"});
        options.take_switch({"ro"});
        options.require_all_taken();
    });
}

}  // namespace

void words(const std::string& input) {
    names(input);
    headers(input);
    values(input);
    dockers_values(input);
    const Cut halves = cut(input, "\n");
    glob_matches(halves.before, halves.after);
    Secrets secrets;
    secrets.add(halves.before);
    static_cast<void>(secrets.mask(halves.after));
    accepts([&] {
        static_cast<void>(ProcessDefaults().overridden({.env_files = {as_file(input, "env")}}));
    });

    const std::vector<std::string> split = split_shell_words(input);
    require(split_shell_words(join_shell_words(split)) == split, "quoting can be undone");
    ContainerOptions options;
    apply_container_flags(split, "/", options);
}

void recipe(const std::string& input) {
    const Cut parts = cut(input, {"\0", 1});
    const std::string text = decode_text_file(parts.before);
    accepts([&] { choose_build(CiWorkflow::parse(text, "w.yml").builds, "*"); });
    Attached files(parts.after);
    const RecipeFile file(text, "r.yaml");
    portable_recipe("scratch", file.expand({}).steps);
    static_cast<void>(file.expand_suite({}, files));
}

void dockerfile(const std::string& input) {
    const std::string text = decode_text_file(input);
    const IgnoreRules rules(text);
    const ImagePath path = ImagePath::parse("/a/b/c.py");
    static_cast<void>(rules.ignores(path) && rules.may_spare_below(path.parent()));
    const ImageLoader load = [](const std::string& /*name*/,
                                const std::optional<Platform>& /*platform*/) {
        return scratch_image(Platform::host());
    };
    plan_stages(Dockerfile::parse(text, "Dockerfile"), {.arguments = {{"A", "a b"}}},
                Platform::host(), load, silence());
}

}  // namespace graft::fuzz
