#pragma once

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"

namespace graft {

/// Every command with its flags, as CLI11 has them. Parsing fills in the arguments.
class CommandTable : NonMovable {
public:
    CommandTable(CLI::App& app, Arguments& arguments);

    /// Null until one has been parsed.
    [[nodiscard]] CommandFunction chosen() const { return chosen_; }
    [[nodiscard]] const std::vector<std::string_view>& names() const { return command_names_; }

private:
    CLI::App& command(const char* name, const char* summary, CommandFunction function);
    static void repeatable(CLI::App& command, const char* flags, const char* value,
                           std::vector<std::string>& target, const char* help);
    void add_recipe(CLI::App& command, const char* spelling = "RECIPE",
                    const char* help = "A shipped recipe, or a file ending in .yaml or .yml");
    void add_platform(
        CLI::App& command,
        const char* help = "The image to take from a multi-platform one (default: this machine's)");
    void add_image(CLI::App& command, const char* help = "NAME, local:NAME or oci:DIR[:TAG]");
    void add_results(CLI::App& command);
    void add_sharing(CLI::App& command);

    void add_selection(CLI::App& command);
    void add_retry(CLI::App& command);
    void add_earlier_nights(CLI::App& command);
    void add_tolerance(CLI::App& command);
    void add_repeats(CLI::App& command, const char* help);
    void add_command_flags(CLI::App& command);

    void add_recipe_commands();
    void add_check_commands();
    void add_report_commands();
    void add_rerun_commands();
    void add_container_commands();
    void add_image_commands();
    void add_prune_command();
    void add_upkeep_commands();

    CLI::App* app_;
    Arguments* arguments_;
    std::vector<std::string_view> command_names_;
    CommandFunction chosen_ = nullptr;
};

}  // namespace graft
