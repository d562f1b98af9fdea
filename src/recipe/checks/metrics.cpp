

#include "recipe/checks/parsers.hpp"
#include "recipe/keys/keys.hpp"
#include "support/text/pattern.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

std::optional<double> number_in(const Fields& fields, std::string_view key) {
    const auto value = fields.find(key);
    return value ? std::optional(value->number()) : std::nullopt;
}

MetricScale parse_scale(const Fields& fields) {
    MetricScale scale{.unit = fields["unit"].text(),
                      .min = number_in(fields, "min"),
                      .max = number_in(fields, "max"),
                      .floor = number_in(fields, "floor")};
    scale.better = fields.find("better")
                       ? static_cast<Direction>(fields["better"].choice({"higher", "lower"}))
                       : infer_direction(scale.unit, scale.min.has_value(), scale.max.has_value());
    if (const auto tolerance = fields.find("tolerance")) {
        scale.tolerance = tolerance->parsed(parse_share);
    }
    if (scale.max && scale.min > scale.max) {
        throw fields["min"].error("'min' is above 'max', so nothing could pass");
    }
    return scale;
}

MetricRule parse_metric(const Value& item, const Fields& fields) {
    MetricRule rule{.name = fields.require("name").nonempty_text(),
                    .file = fields["file"].text(),
                    .at = fields["at"].text(),
                    .factor = number_in(fields, "scale").value_or(1),
                    .scale = parse_scale(fields)};
    const auto pattern = fields.find("pattern");
    if (pattern.has_value() == fields.find("at").has_value() || (!pattern && rule.file.empty())) {
        throw item.error("a metric has either 'pattern', or 'file' and 'at'");
    }
    if (pattern) {
        pattern->parsed([](const std::string& text) { return Pattern(text); });
        rule.pattern = pattern->text();
    } else if (!rule.at.empty() && !rule.at.starts_with('/')) {
        throw fields["at"]
            .error("'{}' is not a JSON Pointer", rule.at)
            .with_hint("write one such as /results/score");
    }
    return rule;
}

}  // namespace

std::vector<MetricRule> parse_metrics(const Value& list) {
    std::vector<MetricRule> rules;
    for (const Value& item : list.items()) {
        const Fields fields = keys::kMetric.read(item);
        if (!fields.enabled()) {
            continue;
        }
        MetricRule rule = parse_metric(item, fields);
        if (contains(rules, rule.name, &MetricRule::name)) {
            throw item.error("two metrics are named '{}'", rule.name).with_hint("rename one");
        }
        rules.push_back(std::move(rule));
    }
    return rules;
}

}  // namespace graft
