#include "checks/cell/audit_cell.hpp"

#include "audit/audit.hpp"
#include "resolve/source_labels.hpp"
#include "runtime/process_spec.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Without the base all of the image counts, which can only make the audit stricter.
std::optional<Image> base_of(const Image& image, Workspace& workspace) {
    const auto location = labelled_base_location(image.config);
    if (!location || !BuildRecord::find_in(image.config)) {
        return std::nullopt;
    }
    try {
        Image base = workspace.find(*location);
        const std::vector<Digest>& own = base.config.diff_ids();
        if (std::ranges::mismatch(own, image.config.diff_ids()).in1 == own.end()) {
            return base;
        }
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::NotFound && error.kind() != ErrorKind::Denied) {
            throw;
        }
        workspace.reporter().warn("the audit counts all files as new, for want of the base: {}",
                                  error.what());
    }
    return std::nullopt;
}

AuditReport audit_for(const Check& check, const AuditSettings& settings,
                      const CellContext& context) {
    const CheckSubject& subject = *context.subject;
    if (!subject.image) {
        throw Error::failed("the image's manifest is not at hand");
    }
    const ContainerSettings container = check.within(*context.container);
    return audit_image(
        *subject.image,
        {.settings = settings,
         .env = concatenated(ProcessDefaults().overridden(container.options.process).env,
                             container.env),
         .base = subject.base ? subject.base : base_of(*subject.image, *context.workspace),
         .trees = subject.trees},
        *context.workspace);
}

}  // namespace

CheckResult run_audit(const Check& check, const AuditSettings& settings,
                      const CellContext& context) {
    const Stopwatch stopwatch;
    CheckResult result = CheckResult::of(check, CheckStatus::Error);
    result.log = context.directory->log_for(check);
    std::string log;
    try {
        const AuditReport report = audit_for(check, settings, context);
        log = report.str() + report.summary() + "\n";
        result.status = report.passed() ? CheckStatus::Passed : CheckStatus::Failed;
        result.reason = report.passed() ? ""
                                        : fmt::format("{}; the first: {}", report.summary(),
                                                      report.findings.front().str());
        result.trusted_indexes = report.trusted_indexes;
        result.is_lazy = !report.trusted_indexes.empty();
    } catch (const Error& error) {
        result.reason = "it could not read the image: " + describe_with_hint(error);
    }
    log = context.secrets->mask(log);
    write_file(context.directory->path() / result.log, log);
    context.workspace->reporter().echo(log);
    result.reason = context.secrets->mask(result.reason);
    result.seconds = stopwatch.seconds();
    return result;
}

}  // namespace graft
