#include <fmt/core.h>

#include <algorithm>

#include "report/output/output.hpp"
#include "support/http/url.hpp"
#include "support/text/encoding.hpp"

namespace graft {
namespace {

/// A browser is slow beyond these limits.
constexpr std::size_t kMostRows = 5'000;
constexpr std::size_t kMostPoints = 50'000;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --bad: #d1242f; --good: #1a7f37; --line: #2f6fd0; --faint: #8882; }
@media (prefers-color-scheme: dark) { :root { --bad: #ff7b72; --good: #56d364; --line: #79b8ff; } }
body { font: 15px/1.4 system-ui, sans-serif; max-width: 75rem; margin: auto; padding: 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; }
h2, summary { font-size: 1.1rem; font-weight: bold; margin: 1.4rem 0 .4rem; }
summary { cursor: pointer; }
.regressed { color: var(--bad); }
.improved { color: var(--good); }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .1rem 1rem; }
dt { opacity: .7; }
dd { margin: 0; }
a { color: var(--line); }
h3 { font-size: 1rem; margin: 1rem 0 0; }
pre { background: var(--faint); padding: .6rem; overflow-x: auto; font-size: .85rem; }
.table { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { text-align: left; vertical-align: top; padding: .25rem .8rem .25rem 0; border-bottom: 1px solid var(--faint); }
th, .short { white-space: nowrap; }
td:not(.short) { min-width: 11rem; }
@media (max-width: 40rem) {
  tr:has(th):has(+ tr [data-name]) { display: none; }
  tr:has([data-name]) { display: block; padding: .3rem 0; border-bottom: 1px solid var(--faint); }
  td[data-name] { display: flex; gap: 1rem; padding: 0; border: 0; white-space: normal; }
  td[data-name]::before { content: attr(data-name); flex: 0 0 7rem; opacity: .7; }
}
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(20rem, 100%), 1fr)); gap: 1rem 1.5rem; }
figure { margin: 0; font-size: .85rem; align-self: end; content-visibility: auto; contain-intrinsic-size: auto 9rem; }
svg rect { fill: var(--faint); }
svg .baseline { stroke: gray; stroke-dasharray: 3; }
svg polyline { fill: none; stroke: var(--line); }
svg circle { fill: var(--line); stroke: transparent; stroke-width: 6; }
svg .worse { fill: var(--bad); }
svg text { font-size: 10px; fill: currentColor; opacity: .7; }
</style>
)";

std::string escape_html(std::string_view text) {
    return escape_markup(brief_cell(text));
}

/// A link that shows only its address goes by the name of its column or fact.
std::string html_text(const Text& text, std::string_view name) {
    const bool is_bare = text.text == text.link && Url::is_http(text.link);
    return text.link.empty() ? escape_html(text.text)
                             : fmt::format(R"(<a href="{}">{}</a>)", escape_markup(text.link),
                                           is_bare ? to_lower(name) : escape_html(text.text));
}

std::string definition_list(const Facts& facts) {
    std::string html;
    for (const auto& [name, value] : facts) {
        html += fmt::format("<dt>{}</dt><dd>{}</dd>", name, html_text(value, name));
    }
    return fmt::format("<dl>{}</dl>\n", html);
}

std::string heading(std::string_view title, std::size_t count, bool is_folded) {
    return fmt::format("<details{}><summary>{} ({})</summary>\n", is_folded ? "" : " open", title,
                       count);
}

std::string ending(std::size_t count) {
    return (count > kMostRows
                ? fmt::format("<p>And {} more, which the JSON has.</p>", count - kMostRows)
                : "") +
           "</details>\n";
}

std::string as_html(const Section& section) {
    constexpr std::size_t kShort = 24;
    std::string html = heading(section.title, section.rows.size(), section.is_folded) +
                       "<div class=\"table\"><table><tr>";
    for (const std::string& name : section.header) {
        html += fmt::format("<th>{}</th>", name);
    }
    for (const auto& row :
         std::span(section.rows).first(std::min(section.rows.size(), kMostRows))) {
        html += "</tr>\n<tr>";
        for (std::size_t i = 0; i < row.size(); ++i) {
            // On a phone, each cell of an open section is a line that starts with its name.
            const std::string name =
                section.is_folded ? "" : fmt::format(R"( data-name="{}")", section.header[i]);
            html += fmt::format("<td{}{}>{}</td>", name,
                                row[i].text.size() <= kShort || row[i].text == row[i].link
                                    ? R"( class="short")"
                                    : "",
                                html_text(row[i], section.header[i]));
        }
    }
    return html + "</tr></table></div>" + ending(section.rows.size());
}

std::string log_excerpts(const std::vector<Detail>& details) {
    std::string html;
    for (const auto& [title, facts, excerpt] : details) {
        html +=
            fmt::format("<h3>{}</h3>{}<pre>{}</pre>\n", escape_html(title), definition_list(facts),
                        join(transformed(split_lines(excerpt), escape_html), "\n"));
    }
    return details.empty()
               ? ""
               : heading("How the logs end", details.size(), false) + html + ending(details.size());
}

std::string plots(std::string_view title, std::span<const Comparison> all, bool is_folded,
                  const History& history) {
    if (all.empty()) {
        return "";
    }
    const std::span shown = all.first(std::min(all.size(), kMostRows));
    std::string html = heading(title, all.size(), is_folded) + "<div class=\"plots\">\n";
    for (const Comparison& each : shown) {
        const MetricSpec& spec = each.measurement.spec;
        html += fmt::format(
            "<figure><figcaption>{}{}{}<br><b class=\"{}\">{}, {}</b></figcaption>{}</figure>\n",
            escape_html(spec.id.name()), spec.id.gpu.empty() ? "" : " on ",
            escape_html(spec.id.gpu), to_string(each.trend),
            escape_html(format_value(each.measurement.value, spec.unit)), format_change(each),
            plot_trend(each, history, kMostPoints / shown.size()));
    }
    return html + "</div>" + ending(all.size());
}

}  // namespace

std::string report_as_html(const Report& report, const History& history,
                           const fs::path& directory) {
    const Page page = page_of(report, directory);
    std::string html =
        fmt::format("{0}<title>{1}</title>\n<h1 class=\"{2}\">{1}</h1>\n{3}", kHead, page.title,
                    report.passed() ? "improved" : "regressed", definition_list(page.facts));
    const auto add_sections = [&](bool are_folded) {
        for (const Section& section : page.sections) {
            html += section.is_folded == are_folded ? as_html(section) : "";
        }
    };
    const auto steady = std::ranges::find_if(
        report.measurements, [](const Comparison& each) { return each.trend >= Trend::Steady; });
    const bool has_changes = steady != report.measurements.begin();
    add_sections(false);
    html += log_excerpts(page.details);
    html += plots("Trends of what changed", {report.measurements.begin(), steady}, false, history);
    html += plots(has_changes ? "Trends of the rest" : "Trends",
                  {steady, report.measurements.end()}, has_changes, history);
    add_sections(true);
    return html + "</html>\n";
}

}  // namespace graft
