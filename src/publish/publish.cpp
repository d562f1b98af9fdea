#include "publish/publish.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "build/build.hpp"
#include "checks/run_checks.hpp"
#include "publish/tag_rules.hpp"
#include "registry/transfer.hpp"
#include "store/shared_indexes.hpp"
#include "support/cancel.hpp"
#include "support/parallel.hpp"

namespace graft {
namespace {

/// Before any long work, so that a wrong login costs seconds.
RepositoryPtr open_destination(const Place& place, Workspace& workspace) {
    RepositoryPtr repository = workspace.open(place);
    repository->prove_writable();
    return repository;
}

void write_tag(const Image& image, const std::string& tag, Repository& repository,
               Reporter& reporter) {
    repository.put_manifest(image.manifest, tag);
    reporter.note(fmt::format("tagged {}:{}", repository.name(), tag));
}

void share(const Lock& lock, const Image& image, Repository& repository, const JobOptions& options,
           Workspace& workspace) {
    if (options.share_indexes) {
        share_indexes(lock.base, repository, workspace);
        share_indexes(image, repository, workspace);
    }
}

}  // namespace

Publication publish(const Recipe& recipe, const PublishOptions& options,
                    const std::optional<Sandbox>& sandbox, Workspace& workspace) {
    Reporter& reporter = workspace.reporter();
    const PublishSettings& settings = recipe.publish;
    const ResultsDirectory directory(options.job.resolve.results);
    const RepositoryPtr destination = open_destination(settings.to, workspace);

    const Lock lock = resolve_recipe(recipe, options.job.resolve, workspace);
    const BuiltImage built =
        build_image(lock,
                    {.created = options.job.created,
                     .unpack = sandbox ? std::optional(sandbox->tree_format()) : std::nullopt,
                     .destination = destination.get(),
                     .related_tags = settings.floating,
                     .use_shared_indexes = options.job.share_indexes},
                    workspace);
    const Image& image = built.image;
    const auto require_tags_free = [&] {
        if (!options.force) {
            require_fixed_tags_free(settings.tags, image.digest(), *destination);
        }
    };
    require_tags_free();

    Results results{.image_name = display_name(settings.to), .digest = image.digest()};
    run_together(
        [&] {
            if (!recipe.checks.empty()) {
                results.checks = run_checks(recipe, image, directory, sandbox.value(), workspace);
            }
            directory.write(results);
        },
        [&] { push_blobs(image, *destination, reporter); });
    if (!results.passed()) {
        return {.results = std::move(results)};
    }

    require_tags_free();  // again, since checks can take hours
    std::vector<std::string> tags = settings.tags;
    std::ranges::copy(options.force ? settings.floating
                                    : movable_floating_tags(settings.floating, lock, built,
                                                            destination, workspace),
                      std::back_inserter(tags));
    throw_if_cancelled();
    if (tags.empty()) {
        destination->put_manifest(image.manifest, "");
    }
    for (const std::string& tag : tags) {
        write_tag(image, tag, *destination, reporter);
    }
    share(lock, image, *destination, options.job, workspace);
    return {.results = std::move(results), .tags = std::move(tags)};
}

Digest build_and_name(const Recipe& recipe, const std::vector<Location>& names,
                      const JobOptions& options, Workspace& workspace) {
    BuildOptions build{.created = options.created, .use_shared_indexes = options.share_indexes};
    std::vector<RepositoryPtr> destinations;
    for (const Location& name : names) {
        destinations.push_back(open_destination(name.place, workspace));
        if (build.destination == nullptr && !std::holds_alternative<InStore>(name.place)) {
            build.destination = destinations.back().get();
            build.related_tags = {name.selector.tag_or_latest()};
        }
    }
    const Lock lock = resolve_recipe(recipe, options.resolve, workspace);
    const Image image = build_image(lock, build, workspace).image;
    for (const RepositoryPtr& destination : destinations) {
        push_blobs(image, *destination, workspace.reporter());
    }
    for (std::size_t i = 0; i < names.size(); ++i) {
        write_tag(image, names[i].selector.tag_or_latest(), *destinations[i], workspace.reporter());
        share(lock, image, *destinations[i], options, workspace);
    }
    return image.digest();
}

std::string display_name(const Place& place) {
    const auto* local = std::get_if<InStore>(&place);
    return local != nullptr ? local->name.familiar() : to_string(place);
}

}  // namespace graft
