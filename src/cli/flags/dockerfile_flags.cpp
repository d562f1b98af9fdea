#include "cli/flags/dockerfile_flags.hpp"

#include "cli/flags/values.hpp"
#include "cli/help/mixups.hpp"
#include "support/os/process.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

void add_build_argument(const std::string& assignment, Parameters& values) {
    const Variables host = host_environment();
    const Cut parts = cut(assignment, "=");
    const std::string name(parts.before);
    if (name.empty()) {
        throw Error::bad_input("it takes NAME=VALUE, or the NAME of a variable");
    }
    if (parts.found || host.contains(name)) {
        values[name] = parts.found ? std::string(parts.after) : host.at(name);
    }
}

fs::path default_dockerfile(const fs::path& context) {
    return context / (!path_exists(context / "Dockerfile") && path_exists(context / "dockerfile")
                          ? "dockerfile"
                          : "Dockerfile");
}

}  // namespace

DockerfileFlags::DockerfileFlags(CommandLine& line) : line_(&line) {
    line.flag("-f,--file FILE",
              "The Dockerfile, or - for standard input (default: the one in the directory)", file_);
    line.repeatable("--build-arg NAME[=VALUE]", "Give a value to one of its ARGs (repeatable)",
                    [this](const std::string& text) { add_build_argument(text, base_.arguments); });
    line.repeatable("--build-context NAME=SOURCE",
                    "A directory, git URL or docker-image://NAME for FROM and --from (repeatable)",
                    [this](const std::string& text) {
                        const auto [name, source] = parse_assignment(text, "NAME=SOURCE");
                        if (name.empty() || source.empty()) {
                            throw Error::bad_input("'{}' is not NAME=SOURCE", text);
                        }
                        base_.contexts[name] = source;
                    });
    line.flag("--target STAGE", "Its stage to build (default: the last)", base_.target);
    line.repeatable("--label NAME=VALUE", "Give its image a label (repeatable)",
                    [this](const std::string& text) {
                        const auto [name, value] = parse_label(text);
                        labels_.labels[name] = value;
                    });
}

bool DockerfileFlags::is_context(const std::string& operand) const {
    const bool is_shipped = !line_->acts_as_docker() && is_shipped_recipe(operand);
    if (!file_.empty() || operand == "-" || (fs::is_directory(operand) && !is_shipped)) {
        return true;
    }
    for (const char* flag : {"--build-arg", "--target", "--build-context", "--label"}) {
        if (line_->has(flag)) {
            throw Error::bad_input("{} is for a Dockerfile, and {} is no directory", flag, operand)
                .with_hint("a recipe takes --set");
        }
    }
    return false;
}

Recipe DockerfileFlags::recipe_for(const std::string& operand, bool prefers_local,
                                   const fs::path& nothing) const {
    DockerfileBase base = base_;
    base.prefers_local = prefers_local;
    base.accepts_unmet = true;  // as in Docker
    base.context = operand == "-" ? nothing.native() : operand;
    base.file = file_.empty() ? default_dockerfile(operand).native() : file_;
    if (operand == "-" && !file_.empty()) {
        throw Error::bad_input("graft takes no context from standard input")
            .with_hint("name a directory");
    }
    if (operand == "-" || file_ == "-") {
        base.file = "Dockerfile";
        base.text = in_context("standard input", [] {
            return decode_text_file(read_all(*standard_input(), 2 * kMiB));
        });
    }
    if (const fs::path meant = fs::path(operand) / kDefaultRecipe;
        !base.text && file_.empty() && !path_exists(base.file) && path_exists(meant)) {
        throw Error::not_found("'{}' has no Dockerfile", operand)
            .with_hint("'graft build {}' builds the recipe there",
                       meant.lexically_normal().native());
    }
    Recipe recipe{.name = name_for(operand), .directory = ".", .dockerfile = base};
    if (!labels_.labels.empty()) {
        recipe.steps.push_back({.where = "--label", .action = ConfigStep{.edit = labels_}});
    }
    return recipe;
}

std::string DockerfileFlags::name_for(const std::string& operand) {
    return image_name_after(
        operand == "-"
            ? "image"
            : fs::weakly_canonical(fs::absolute(fs::path(operand) / ".")).filename().native());
}

}  // namespace graft
