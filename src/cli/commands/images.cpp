#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/docker/documents.hpp"
#include "cli/docker/filters.hpp"
#include "cli/docker/format_flag.hpp"
#include "cli/output.hpp"
#include "store/local_names.hpp"
#include "support/json.hpp"
#include "support/text/glob.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

struct ListedImage {
    CatalogEntry entry;
    Image image;
};

bool is_named_like(const std::string& pattern, const CatalogEntry& entry) {
    return std::ranges::any_of(
        Strings{entry.name.familiar(), entry.name.str()}, [&](const std::string& name) {
            return glob_matches(pattern, name) ||
                   glob_matches(pattern, name + entry.reference().selector.suffix());
        });
}

UnixTime creation_of(const Image& image) {
    return parse_rfc3339(image.config.created()).value_or(0);
}

bool meets_filters(const Image& image, const Filters& filters,
                   const std::map<std::string, UnixTime>& bounds) {
    return filters.admit_labels(image.config.settings().labels) &&
           filters.admit(
               "before",
               [&](const std::string& name) { return creation_of(image) < bounds.at(name); }) &&
           filters.admit("since", [&](const std::string& name) {
               return creation_of(image) > bounds.at(name);
           });
}

/// With `is_dockers`, a tag that has moved on leaves no line unless its image is left dangling.
std::vector<ListedImage> list_images(const std::string& pattern, const Filters& filters,
                                     bool is_dockers, Console& console) {
    Workspace workspace(Store::default_home(), console);
    std::map<std::string, UnixTime> bounds;
    for (const std::string& name :
         concatenated(filters.values("before"), filters.values("since"))) {
        bounds[name] =
            creation_of(workspace.load(require_entries(name, workspace.store()).front()));
    }
    const std::vector<CatalogEntry> entries = workspace.store().catalog().entries();
    std::vector<ListedImage> listed;
    for (const CatalogEntry& entry :
         is_dockers || filters.has("dangling") ? names_and_dangling(entries) : entries) {
        const auto fits = [&](const std::string& each) {
            return (entry.is_name() || !is_dockers) && is_named_like(each, entry);
        };
        if ((!pattern.empty() && !fits(pattern)) || !filters.admit("reference", fits) ||
            !filters.admit_dangling(!entry.is_name()) || !filters.admit_time(entry.added)) {
            continue;
        }
        try {
            if (const Image image = workspace.load(
                    {.place = InStore{entry.name}, .selector = {.digest = entry.digest}},
                    std::nullopt);
                meets_filters(image, filters, bounds)) {
                listed.push_back({.entry = entry, .image = image});
            }
        } catch (const Error& error) {
            console.warn(error.what());
        }
    }
    return listed;
}

Json image_headers() {
    return {{"ID", "IMAGE ID"},   {"Repository", "REPOSITORY"}, {"Tag", "TAG"},
            {"Digest", "DIGEST"}, {"CreatedAt", "CREATED AT"},  {"CreatedSince", "CREATED"},
            {"Size", "SIZE"}};
}

struct TerminalListing {
    bool has_untagged = false;
    bool has_whole_digests = false;
};

/// Builds give their images a fixed date, so a person is shown when each came into the store.
void list_on_terminal(std::vector<ListedImage> listed, const TerminalListing& listing,
                      Console& console) {
    const std::size_t hidden = std::erase_if(listed, [&](const ListedImage& each) {
        return !listing.has_untagged && !each.entry.is_name();
    });
    std::ranges::sort(listed, {}, [](const ListedImage& each) {
        return std::tuple(-each.entry.added, each.entry.name.familiar(), each.entry.tag,
                          each.entry.digest);
    });
    const bool is_whole = listing.has_whole_digests;
    Rows rows{{"NAME", "TAG", is_whole ? "DIGEST" : "ID", "ADDED", "SIZE"}};
    for (const auto& [entry, image] : listed) {
        rows.push_back({entry.name.familiar(), entry.tag.empty() ? "<none>" : entry.tag,
                        is_whole ? entry.digest.str() : entry.digest.brief(),
                        entry.added == 0 ? "unknown" : short_age(entry.added),
                        format_size(image.size())});
    }
    console.result(format_table(rows, is_whole ? std::nullopt : width_for_tables()));
    if (hidden > 0) {
        console.note("and {} without a tag, which -a lists", hidden);
    }
}

}  // namespace

ExitStatus images_command(CommandLine& line, Console& console) {
    std::string pattern;
    bool is_quiet = false;
    bool is_whole = false;
    bool has_digests = false;
    bool has_untagged = false;
    line.operand("PATTERN", "Just those with such a NAME or NAME:TAG", pattern,
                 CommandLine::Presence::Optional);
    line.flag("-q,--quiet", "Print their ids alone", is_quiet);
    line.flag("--no-trunc", "Print whole ids", is_whole);
    line.flag("--digests", "Show whole digests", has_digests);
    line.flag("-a,--all", "List those without a tag on a terminal too", has_untagged);
    Filters filters(
        line, "-f,--filter KEY=VALUE",
        "reference=PATTERN, label=NAME[=VALUE], dangling=true|false, before=IMAGE, since=IMAGE or until=AGE",
        {"reference", "label", "dangling", "before", "since", "until"});
    FormatFlag format(line, "--format TEMPLATE");
    line.parse();
    const bool is_dockers = is_quiet || format.is_set() || line.acts_as_docker();
    std::vector<ListedImage> listed = list_images(pattern, filters, is_dockers, console);
    if (!is_dockers && !console.wants_json() && width_for_tables()) {
        list_on_terminal(std::move(listed),
                         {.has_untagged = has_untagged || filters.has("dangling"),
                          .has_whole_digests = is_whole || has_digests},
                         console);
        return ExitStatus::Done;
    }
    Json images = Json::array();
    Rows rows{{"NAME", "TAG", "DIGEST", "CREATED", "SIZE"}};
    for (const auto& [entry, image] : listed) {
        images.push_back(entry_as_json(entry));
        images.back().update({{"created", image.config.created()}, {"size", image.size()}});
        rows.push_back({entry.name.familiar(), entry.tag.empty() ? "<none>" : entry.tag,
                        entry.digest.str(), image.config.created(), format_size(image.size())});
    }
    if (!is_dockers) {
        console.result(images, format_table(rows));
        return ExitStatus::Done;
    }
    // The newest comes first. Builds give their images one fixed date, so there the last to arrive
    // does.
    std::map<Digest, UnixTime> arrivals;
    for (const auto& [entry, image] : listed) {
        arrivals[entry.digest] = std::max(arrivals[entry.digest], entry.added);
    }
    std::ranges::sort(listed, {}, [&](const ListedImage& each) {
        return std::tuple(-creation_of(each.image), -arrivals.at(each.entry.digest),
                          each.entry.digest, each.entry.name.familiar(), each.entry.tag);
    });
    const std::string table = std::string("table {{.Repository}}\t{{.Tag}}\t") +
                              (has_digests ? "{{.Digest}}\t" : "") +
                              "{{.ID}}\t{{.CreatedSince}}\t{{.Size}}";
    console.result(images, format.list(transformed(listed,
                                                   [&](const ListedImage& each) {
                                                       return image_row(each.image, each.entry,
                                                                        is_whole);
                                                   }),
                                       is_quiet ? "{{.ID}}" : table, image_headers()));
    return ExitStatus::Done;
}

}  // namespace graft
