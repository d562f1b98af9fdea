#include "checks/cell/measurements.hpp"

#include <fmt/core.h>

#include <cmath>

#include "support/json.hpp"
#include "support/text/encoding.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

std::string only_file(const std::string& glob, const CellFiles& files) {
    const Strings paths = files.written(glob);
    if (paths.size() > 1) {
        throw Error::failed("several files match {}: {}", glob, list_briefly(paths));
    }
    return paths.front();
}

std::string text_at(const std::string& pointer, const std::string& path, const CellFiles& files) {
    const std::string text = in_context(
        path, [&] { return decode_text_file(read_all(*files.open(path), kMaxResultFile)); });
    return decode_json(
        with_non_finite_as_null(text), path, ErrorKind::Failed, [&](const Json& json) {
            const Json::json_pointer place(pointer);
            if (!json.contains(place)) {
                throw Error::failed("{} has nothing at {}", path, pointer);
            }
            const Json& value = json.at(place);
            if (value.is_null() || value.is_structured()) {
                throw Error::failed("it is {} in {}",
                                    value.is_null() ? "null or not finite" : "not a number", path);
            }
            return value.get<CellField>().text;
        });
}

}  // namespace

Measurements::Measurements(const std::vector<MetricRule>& rules) {
    for (const MetricRule& rule : rules) {
        searches_.push_back({.rule = &rule,
                             .pattern = rule.pattern.empty()
                                            ? std::nullopt
                                            : std::optional(Pattern(rule.pattern))});
    }
}

void Measurements::see_output(std::string_view line) {
    for (Search& search : searches_) {
        if (search.rule->file.empty()) {
            search.see(line);
        }
    }
}

Strings Measurements::take(const CellFiles& files, CheckResult& result) {
    Strings problems;
    for (Search& search : searches_) {
        MetricValue& metric = result.metrics.emplace_back(
            MetricValue{.name = search.rule->name, .scale = search.rule->scale});
        try {
            const double value = metric.value.emplace(search.read(files));
            if (const std::string breach = metric.scale.breach(value); !breach.empty()) {
                problems.push_back(fmt::format("the metric '{}' is {}", metric.name, breach));
            }
        } catch (const Error& error) {
            problems.push_back(
                fmt::format("the metric '{}' is missing: {}", metric.name, error.what()));
        }
    }
    return problems;
}

void Measurements::Search::see(std::string_view line) {
    if (auto match = pattern ? pattern->last_match(line) : std::nullopt) {
        last = std::move(match);
    }
}

double Measurements::Search::read(const CellFiles& files) {
    if (!pattern) {
        last = text_at(rule->at, only_file(rule->file, files), files);
    } else if (!rule->file.empty()) {
        LineSink lines([this](std::string_view line) { see(line); });
        copy_stream(*files.open(only_file(rule->file, files)), lines);
        lines.finish();
    }
    if (!last) {
        throw Error::failed("no line of {} matches its pattern",
                            rule->file.empty() ? "the output" : rule->file);
    }
    const double value = parse_number(trim(*last)).value_or(NAN) * rule->factor;
    if (!std::isfinite(value)) {
        throw Error::failed("'{}' is not a finite number", *last);
    }
    return value;
}

}  // namespace graft
