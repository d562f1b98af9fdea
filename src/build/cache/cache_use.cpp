#include "build/cache/cache_use.hpp"

#include <fmt/core.h>

#include "build/step_log.hpp"

namespace graft {
namespace {

void for_each_destination(const std::vector<CacheDestination>& destinations, Reporter& reporter,
                          const std::function<void(const CacheDestination&)>& work) {
    for (const CacheDestination& destination : destinations) {
        try {
            in_context("--cache-to", [&] { work(destination); });
        } catch (const Error& error) {
            if (!destination.may_fail) {
                throw;
            }
            reporter.warn(error.what());
        }
    }
}

}  // namespace

std::vector<StageTask> resume_from_caches(const PinnedRecipe& pinned, const StepKeys& keys,
                                          const BuildOptions& options, Workspace& workspace) {
    std::vector<SharedCache> caches;
    for (const Location& location :
         options.commands.use_cache ? options.cache_from : std::vector<Location>()) {
        if (auto cache = SharedCache::open(location, workspace)) {
            caches.push_back(*std::move(cache));
        }
    }
    std::vector<StageTask> tasks = schedule_stages(pinned, keys, caches);
    std::vector<Layer> used;
    for (std::size_t i = 0; i < tasks.size(); ++i) {
        for (std::size_t step = 0; step < tasks[i].first_step; ++step) {
            const PinnedStep& each = pinned.stages[i].steps[step];
            if (each.where == Step::kImplied) {
                continue;
            }
            workspace.reporter().note_in_one_row(
                fmt::format("{}: {} at {}", step_number(pinned, each),
                            each.title.empty() ? each.step().name() : each.title, each.where),
                " (from the shared cache)");
        }
        if (const auto& restored = tasks[i].restored;
            restored && (tasks[i].is_needed || !options.cache_to.empty())) {
            append(used, restored->layers);
        }
    }
    for (const SharedCache& cache : caches) {
        cache.fetch_indexes(options.use_shared_indexes ? used : std::vector<Layer>(), workspace);
    }
    return tasks;
}

void prove_caches_writable(const std::vector<CacheDestination>& destinations,
                           Workspace& workspace) {
    for_each_destination(destinations, workspace.reporter(), [&](const CacheDestination& each) {
        SharedCache::open_for_writing(each.location, workspace);
    });
}

void write_caches(const std::vector<StageResult>& stages,
                  const std::vector<CacheDestination>& destinations, Workspace& workspace) {
    for_each_destination(destinations, workspace.reporter(), [&](const CacheDestination& each) {
        SharedCache::write(each.has_all_stages ? stages : std::vector{stages.back()}, each.location,
                           workspace);
    });
}

}  // namespace graft
