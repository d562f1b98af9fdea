#pragma once

#include <memory>

#include "support/http/message.hpp"
#include "support/progress.hpp"

namespace graft {

class ConnectionPool;

/// Sends HTTP requests over reused connections, from any number of threads.
class HttpClient : NonMovable {
public:
    /// The bytes of all bodies are added to `totals`.
    explicit HttpClient(Totals& totals);
    ~HttpClient();

    /// Makes one attempt and returns once the headers are in, whatever the status. Redirects are
    /// followed, dropping Authorization when they leave the origin. A broken connection is a
    /// `Transient` error, here or while the body is read.
    HttpResponse send(HttpRequest request);

private:
    std::unique_ptr<ConnectionPool> pool_;
    Totals* totals_;
};

}  // namespace graft
