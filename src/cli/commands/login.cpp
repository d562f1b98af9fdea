#include <fmt/core.h>
#include <termios.h>
#include <unistd.h>

#include "cli/commands.hpp"
#include "registry/reference.hpp"
#include "registry/remote/session.hpp"
#include "support/json.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// Keeps the terminal from showing what is typed, for as long as it lives.
class HiddenTyping : NonMovable {
public:
    HiddenTyping() {
        tcgetattr(STDIN_FILENO, &original_);
        termios hidden = original_;
        hidden.c_lflag =
            (hidden.c_lflag & ~static_cast<tcflag_t>(ECHO)) | static_cast<tcflag_t>(ECHONL);
        tcsetattr(STDIN_FILENO, TCSANOW, &hidden);
    }
    ~HiddenTyping() { tcsetattr(STDIN_FILENO, TCSANOW, &original_); }

private:
    termios original_{};
};

std::string without_line_end(std::string_view text) {
    consume_suffix(text, "\n");
    consume_suffix(text, "\r");
    return std::string(text);
}

std::string ask(std::string_view what, const char* hint, Console& console) {
    if (isatty(STDIN_FILENO) != 1) {
        throw Error::bad_input("there is no terminal to ask for the {}", what).with_hint(hint);
    }
    console.echo(fmt::format("Enter the {}: ", what));
    std::string line(4 * kKiB, '\0');
    line.resize(standard_input()->read(line));  // a terminal gives one line at a time
    return without_line_end(line);
}

void complete_login(Credentials& credentials, bool password_from_stdin, Console& console) {
    if (credentials.username.empty()) {
        credentials.username = ask("user name", "give it with -u", console);
    }
    if (password_from_stdin) {
        credentials.password = without_line_end(read_all(*standard_input(), kMiB));
    } else if (credentials.password.empty()) {
        const HiddenTyping hidden;
        credentials.password = ask("password", "pipe it in, with --password-stdin", console);
    }
    if (credentials.username.empty() || contains(credentials.username, ':') ||
        credentials.password.empty()) {
        throw Error::bad_input("a login needs a password, and a user name without ':'");
    }
}

/// Docker takes a URL here too.
std::string registry_from(std::string_view text) {
    if (contains(text, '@')) {
        throw Error::bad_input("a registry's address cannot hold a login")
            .with_hint("give it with -u and --password-stdin");
    }
    const Cut url = cut(text, "://");
    std::string registry = canonical_registry(cut(url.found ? url.after : text, "/").before);
    registry = registry.empty() ? kDockerHub : registry;
    require_valid_registry(registry);
    return registry;
}

}  // namespace

ExitStatus login_command(CommandLine& line, Console& console) {
    std::string address;
    Credentials credentials;
    bool password_from_stdin = false;
    line.operand("REGISTRY", "HOST[:PORT] (default: Docker Hub)", address,
                 CommandLine::Presence::Optional);
    line.flag("-u,--username USER", "Asked for if absent", credentials.username);
    line.flag("-p,--password TEXT", "Visible to other processes: prefer --password-stdin",
              credentials.password);
    line.flag("--password-stdin", "Read the password from standard input", password_from_stdin);
    line.parse();
    line.exclude("--password-stdin", {"--password"});
    const std::string registry = registry_from(address);
    complete_login(credentials, password_from_stdin, console);
    HttpClient http(console.totals());
    RegistrySession(registry, http, console, credentials).verify_login();
    const std::string saved_in = save_credentials(registry, credentials);
    console.result(
        {{"registry", registry}, {"username", credentials.username}, {"saved_in", saved_in}},
        line.acts_as_docker()
            ? "Login Succeeded\n"
            : fmt::format("logged in to {}; the login is saved in {}\n", registry, saved_in));
    return ExitStatus::Done;
}

ExitStatus logout_command(CommandLine& line, Console& console) {
    std::string address;
    line.operand("REGISTRY", "HOST[:PORT] (default: Docker Hub)", address,
                 CommandLine::Presence::Optional);
    line.parse();
    const std::string registry = registry_from(address);
    remove_credentials(registry);
    console.result({{"registry", registry}},
                   fmt::format("Removing login credentials for {}\n",
                               registry == kDockerHub ? "https://index.docker.io/v1/" : registry));
    return ExitStatus::Done;
}

}  // namespace graft
