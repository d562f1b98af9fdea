#include <algorithm>

#include "cli/commands.hpp"
#include "cli/flags/values.hpp"
#include "publish/prune/plan.hpp"
#include "publish/tags/publication.hpp"
#include "registry/transfer.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"
#include "support/threads/tasks.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

struct TaggedImage {
    Digest digest;
    Strings tags;
    std::optional<UnixMilliseconds> published;
    Standing standing = Standing::Unchecked;
};

std::vector<TaggedImage> by_image(const std::vector<PlannedTag>& tags) {
    std::map<Digest, TaggedImage> images;
    for (const PlannedTag& tag : tags) {
        TaggedImage& image = images[tag.digest];
        image.digest = tag.digest;
        image.tags.push_back(tag.name);
    }
    return transformed(images, [](const auto& each) { return each.second; });
}

/// Only listings are read, since Docker Hub counts each manifest as a pull.
void add_records(TaggedImage& image, Repository& repository) {
    const Publications records = Publications::of(image.digest, repository);
    image.standing = records.standing;
    for (const auto& [tag, time] : records.tags) {
        image.published = std::min(image.published.value_or(time), time);
    }
    image.published = image.published ? image.published : records.checked;
}

Strings row_for_image(const TaggedImage& image) {
    const Strings tags = transformed(
        image.tags, [](const std::string& tag) { return is_stage_tag(tag) ? "(staged)" : tag; });

    return {image.digest.brief(),
            image.published ? format_time(*image.published / 1000, "%F %H:%M") : "-",
            std::string(to_string(image.standing)), join(tags, ", ")};
}

}  // namespace

ExitStatus tags_command(CommandLine& line, Console& console) {
    std::string given;
    bool lists_all = false;
    line.operand("REPOSITORY", "A name without a tag", given);
    line.flag("-a,--all", "Also list the tags of indexes, verdicts and signatures", lists_all);
    line.parse();
    const RepositoryName name = parse_repository(given);
    Workspace workspace(Store::default_home(), console);
    std::vector<TaggedImage> images =
        by_image(filtered(list_tags(name, nullptr, workspace), [&](const PlannedTag& tag) {
            return lists_all || !is_bookkeeping(tag.name);
        }));
    const RepositoryPtr repository = workspace.open(InRegistry{name});
    parallel_for(images.size(), kParallelTransfers,
                 [&](std::size_t i) { add_records(images[i], *repository); });
    std::ranges::sort(images, std::greater(), [](const TaggedImage& image) {
        return std::tie(image.published, image.tags);
    });
    Json json = Json::array();
    Rows rows{{"DIGEST", "PUBLISHED", "CHECKS", "TAGS"}};
    for (const TaggedImage& image : images) {
        json.push_back(
            {{"digest", image.digest},
             {"tags", image.tags},
             {"published", image.published ? Json(to_rfc3339(*image.published / 1000)) : Json()},
             {"checks",
              image.standing == Standing::Unchecked ? Json() : Json(to_string(image.standing))}});
        rows.push_back(row_for_image(image));
    }
    console.result(json, format_table(rows));
    return ExitStatus::Done;
}

}  // namespace graft
