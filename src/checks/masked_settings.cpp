#include "checks/masked_settings.hpp"

#include <functional>

#include "runtime/process_spec.hpp"
#include "support/error.hpp"
#include "support/secrets/secret_text.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// The visitor may change `text`. `name` is empty unless the text is a variable's value.
using TextVisitor = std::function<void(std::string_view name, std::string& text)>;

void visit_texts(EnvList& env, const TextVisitor& visit) {
    for (auto& [name, value] : env) {
        visit(name, value);
    }
}

void visit_texts(Check& check, const TextVisitor& visit) {
    const auto visit_command = [&](CheckCommand& command) {
        visit_texts(command.env, visit);
        for (std::string& argument : command.arguments) {
            visit("", argument);
        }
    };
    visit_texts(check.env, visit);
    visit_texts(check.profile_env, visit);
    std::ranges::for_each(check.setup, visit_command);
    visit_command(check.run);
    std::ranges::for_each(check.teardown, visit_command);
}

void visit_texts(ContainerSettings& container, const TextVisitor& visit) {
    visit_texts(container.env, visit);
    for (std::string& flag : container.flags) {
        for (const std::string& assignment : container.options.process.env) {
            const Cut parts = cut(assignment, "=");
            if (parts.found && flag.ends_with(assignment)) {
                std::string value(parts.after);
                visit(parts.before, value);
                flag.replace(flag.size() - parts.after.size(), parts.after.size(), value);
            }
        }
    }
}

template <typename Settings>
Settings with_masks(Settings settings, const Secrets& secrets) {
    visit_texts(settings, [&](std::string_view name, std::string& text) {
        text = !name.empty() && looks_secret(name, text) ? std::string(kMask)
                                                         : secrets.mask(mask_url_secrets(text));
    });
    return settings;
}

}  // namespace

Check masked(Check check, const Secrets& secrets) {
    return with_masks(std::move(check), secrets);
}

ContainerSettings masked(ContainerSettings container, const Secrets& secrets) {
    return with_masks(std::move(container), secrets);
}

void add_undeclared_secrets(Suite suite, Secrets& secrets) {
    std::set<std::string> found;
    const TextVisitor add = [&](std::string_view name, std::string& text) {
        if (!name.empty() && looks_secret(name, text)) {
            found.insert(text);
        }
        for (const UrlSecret& each : find_url_secrets(text)) {
            found.emplace(each.secret.size() < kShortestSecret ? each.login : each.secret);
        }
    };
    visit_texts(suite.container, add);
    EnvList from_host = ProcessDefaults().overridden(suite.container.options.process).env;
    visit_texts(from_host, add);
    for (Check& check : suite.checks) {
        visit_texts(check, add);
    }
    for (const std::string& secret : found) {
        secrets.add(secret.size() < kShortestSecret ? "" : secret);
    }
}

void require_no_secret_in(Suite suite) {
    const TextVisitor refuse = [](std::string_view name, std::string& text) {
        const auto is_real = [](const UrlSecret& each) {
            return each.is_http && each.secret.size() >= kShortestSecret;
        };
        if (is_surely_secret(name, text) || std::ranges::any_of(find_url_secrets(text), is_real)) {
            throw Error::bad_input("the stage would hold the secret in {}",
                                   name.empty() ? "a command" : name)
                .with_hint("set it as a variable on the runners, and name that under 'secrets'");
        }
    };
    visit_texts(suite.container, refuse);
    for (Check& check : suite.checks) {
        in_context("the check " + check.label(), [&] { visit_texts(check, refuse); });
    }
}

bool lacks_a_secret(Check check, ContainerSettings container) {
    bool lacks = false;
    const TextVisitor look = [&](std::string_view name, std::string& text) {
        const auto is_masked = [](const UrlSecret& each) { return each.secret == kMask; };
        lacks = lacks || (!name.empty() && text == kMask) || contains(text, "://***@") ||
                std::ranges::any_of(find_url_secrets(text), is_masked);
    };
    visit_texts(check, look);
    visit_texts(container, look);
    return lacks;
}

}  // namespace graft
