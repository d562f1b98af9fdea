#include "recipe/portable.hpp"

#include "recipe/sections.hpp"
#include "support/http/url.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

void escape_look_ups(Json& value) {
    if (value.is_string()) {
        value = replace_all(value.get<std::string>(), "${{", "$${{");
    } else if (value.is_structured()) {
        std::ranges::for_each(value, escape_look_ups);
    }
}

}  // namespace

std::string portable_source(const std::string& from) {
    if (Url::is_http(from)) {
        return Url::parse(from).redacted();
    }
    return from.starts_with(kInputTreePrefix) ? from : std::string(kLocalSource);
}

std::optional<std::string> public_name(const std::optional<Location>& base) {
    if (!base || !std::holds_alternative<InRegistry>(base->place)) {
        return std::nullopt;
    }
    const Selector& selector = base->selector;
    return to_string(base->place) +
           Selector{.tag = selector.digest ? selector.tag : selector.tag_or_latest()}.suffix();
}

std::string portable_recipe(const std::string& base, const std::vector<Step>& steps) {
    Json recipe = {{"graft", 1}, {"base", base}, {"steps", Json::array()}};
    for (const Step& step : steps) {
        recipe["steps"].push_back(portable_step(step));
    }
    escape_look_ups(recipe);
    return compact_json(recipe);
}

}  // namespace graft
