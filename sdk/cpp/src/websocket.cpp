#include "websocket.hpp"

#include "limits.hpp"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/websocket/stream.hpp>

#include <fcntl.h>

#include <algorithm>
#include <deque>
#include <optional>

namespace tesseron::detail {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
namespace websocket = boost::beast::websocket;
using asio::ip::tcp;
using boost::system::error_code;
using UpgradeRequest = http::request<http::empty_body>;

constexpr const char *subprotocol = "tesseron-gateway";

/// A child process that inherited a socket would keep it open after the host is gone.
void close_on_exec(int descriptor) { ::fcntl(descriptor, F_SETFD, FD_CLOEXEC); }

bool offers_subprotocol(const UpgradeRequest &request)
{
    const auto [first, last] = request.equal_range(http::field::sec_websocket_protocol);
    for (auto field = first; field != last; ++field)
        for (const auto token : http::token_list(field->value()))
            if (token == subprotocol)
                return true;
    return false;
}

std::string http_refusal(const std::string &status, const std::string &reason)
{
    return "HTTP/1.1 " + status + "\r\nConnection: close\r\nContent-Type: text/plain\r\n" +
           "Content-Length: " + std::to_string(reason.size()) + "\r\n\r\n" + reason;
}

std::optional<std::string> refusal_of(const UpgradeRequest &request)
{
    // A web page can offer any subprotocol, but cannot leave this header out.
    if (request.count(http::field::origin) > 0)
        return http_refusal("403 Forbidden", "Requests with an Origin are refused.\n");
    if (!websocket::is_upgrade(request) || !offers_subprotocol(request))
        return http_refusal("400 Bad Request",
                            "Upgrade to a WebSocket with the subprotocol tesseron-gateway.\n");
    return std::nullopt;
}

class Connection;

/// What a connection tells its listener.
class Lobby {
public:
    virtual ~Lobby() = default;
    virtual void admit_next() = 0;
    virtual void forget(const Connection &connection) = 0;
};

/// One socket: reads the upgrade request, waits for its turn, then carries frames.
class Connection : public std::enable_shared_from_this<Connection> {
public:
    Connection(std::shared_ptr<Loop> loop, std::shared_ptr<Lobby> lobby, tcp::socket socket)
        : loop_(std::move(loop)), lobby_(std::move(lobby)), stream_(std::move(socket)),
          close_timer_(loop_->io())
    {
    }

    bool ready() const { return state_ == State::Ready; }

    void read_request()
    {
        close_on_exec(socket().native_handle());
        error_code ignored;
        std::ignore = socket().set_option(tcp::no_delay(true), ignored);
        http::async_read(socket(), incoming_, parser_, then(&Connection::judge_request));
    }

    void serve(Listener::Connect connect)
    {
        state_ = State::Serving;
        connect_ = std::move(connect);
        stream_.read_message_max(limits::message_bytes);
        stream_.auto_fragment(false);
        stream_.set_option(websocket::stream_base::decorator([](websocket::response_type &answer) {
            answer.set(http::field::sec_websocket_protocol, subprotocol);
        }));
        stream_.async_accept(parser_.get(), then(&Connection::begin_session));
    }

    void say_goodbye()
    {
        if (!receiver_)
            return drop();
        receiver_->end();
        outbox_->close(Outbox::Closing::Shutdown);
    }

    void drop()
    {
        if (state_ == State::Gone)
            return;
        state_ = State::Gone;
        const auto self = shared_from_this();
        error_code ignored;
        std::ignore = socket().close(ignored);
        close_timer_.cancel();
        if (receiver_) {
            outbox_->discard();
            receiver_->end();
        }
        lobby_->forget(*this);
    }

private:
    enum class State { Requesting, Ready, Serving, Gone };

    /// The next step, unless the operation failed. All operations share this one handler type,
    /// since each type instantiates Beast anew.
    struct Continuation {
        std::shared_ptr<Connection> connection;
        void (Connection::*step)();

        void operator()(error_code error, std::size_t = 0) const
        {
            if (error == websocket::error::message_too_big)
                connection->loop_->log("closed the connection: a message was over " +
                                       std::to_string(limits::message_bytes) + " bytes");
            if (error)
                connection->drop();
            else if (connection->state_ != State::Gone)
                (*connection.*step)();
        }
    };

    Continuation then(void (Connection::*step)()) { return {shared_from_this(), step}; }
    tcp::socket &socket() { return stream_.next_layer(); }

    void judge_request()
    {
        if (std::optional<std::string> refusal = refusal_of(parser_.get())) {
            outgoing_ = std::move(*refusal);
            asio::async_write(socket(), asio::buffer(outgoing_), then(&Connection::drop));
            return;
        }
        state_ = State::Ready;
        lobby_->admit_next();
        // A client sends nothing before the answer, so a readable socket means that it gave up.
        if (ready())
            socket().async_wait(tcp::socket::wait_read, then(&Connection::drop_if_waiting));
    }

    void drop_if_waiting()
    {
        if (ready())
            drop();
    }

    void begin_session()
    {
        outbox_ = std::make_shared<Outbox>([loop = loop_, weak = weak_from_this()] {
            loop->post([weak] {
                if (const auto self = weak.lock())
                    self->write();
            });
        });
        receiver_ = connect_(outbox_);
        read();
    }

    void read()
    {
        incoming_.clear();
        stream_.async_read(incoming_, then(&Connection::deliver));
    }

    void deliver()
    {
        const std::string_view text(static_cast<const char *>(incoming_.data().data()),
                                    incoming_.size());
        loop_->guard("handling a message", [&] { receiver_->receive(text); });
        read();
    }

    void write()
    {
        if (state_ == State::Gone)
            return;
        const std::optional<Outbox::Closing> closing = outbox_->closing();
        if (closing && !closing_)
            begin_closing(*closing);
        if (writing_)
            return;
        if (std::optional<std::string> frame = outbox_->take()) {
            writing_ = true;
            outgoing_ = std::move(*frame);
            stream_.async_write(asio::buffer(outgoing_), then(&Connection::write_more));
        } else if (closing) {
            writing_ = true;
            stream_.async_close(static_cast<std::uint16_t>(*closing), then(&Connection::drop));
        }
    }

    void write_more()
    {
        writing_ = false;
        write();
    }

    void begin_closing(Outbox::Closing reason)
    {
        closing_ = true;
        if (reason == Outbox::Closing::Overflow)
            loop_->log("closed the connection: the gateway has stopped reading");
        receiver_->end();
        close_timer_.expires_after(limits::closing);
        close_timer_.async_wait(then(&Connection::drop));
    }

    std::shared_ptr<Loop> loop_;
    std::shared_ptr<Lobby> lobby_;
    /// Compiled without permessage-deflate, which it therefore declines.
    websocket::stream<tcp::socket, false> stream_;
    asio::steady_timer close_timer_;
    http::request_parser<http::empty_body> parser_;
    boost::beast::flat_buffer incoming_;
    std::string outgoing_;
    Listener::Connect connect_;
    std::shared_ptr<Outbox> outbox_;
    std::shared_ptr<Receiver> receiver_;
    State state_ = State::Requesting;
    bool writing_ = false;
    bool closing_ = false;
};

class WebSocketListener final : public Listener,
                                public Lobby,
                                public std::enable_shared_from_this<WebSocketListener> {
public:
    WebSocketListener(std::shared_ptr<Loop> loop, const tcp::endpoint &endpoint)
        : loop_(std::move(loop)), acceptor_(loop_->io(), endpoint), retry_timer_(loop_->io())
    {
        close_on_exec(acceptor_.native_handle());
    }

    std::string local_address() const override
    {
        const tcp::endpoint endpoint = acceptor_.local_endpoint();
        const std::string address = endpoint.address().to_string();
        return (endpoint.address().is_v6() ? "[" + address + "]" : address) + ":" +
               std::to_string(endpoint.port());
    }

    void start(Connect connect) override
    {
        connect_ = std::move(connect);
        accept();
    }

    void close(std::function<void()> closed) override
    {
        error_code ignored;
        std::ignore = acceptor_.close(ignored);
        retry_timer_.cancel();
        while (!waiting_.empty())
            waiting_.front()->drop();
        if (!served_)
            return closed();
        closed_ = std::move(closed);
        served_->say_goodbye();
    }

private:
    void accept()
    {
        acceptor_.async_accept([self = shared_from_this()](error_code error, tcp::socket socket) {
            if (!self->acceptor_.is_open())
                return;
            if (error)
                return self->accept_later();
            self->welcome(std::move(socket));
            self->accept();
        });
    }

    /// Out of descriptors, accepting again at once would spin.
    void accept_later()
    {
        retry_timer_.expires_after(std::chrono::milliseconds(100));
        retry_timer_.async_wait([self = shared_from_this()](error_code) { self->accept(); });
    }

    void welcome(tcp::socket socket)
    {
        if (waiting_.size() >= limits::waiting_connections)
            waiting_.front()->drop();
        waiting_.push_back(
            std::make_shared<Connection>(loop_, shared_from_this(), std::move(socket)));
        waiting_.back()->read_request();
    }

    void admit_next() override
    {
        const auto next = std::find_if(waiting_.begin(), waiting_.end(),
                                       [](const auto &connection) { return connection->ready(); });
        if (served_ || next == waiting_.end())
            return;
        served_ = std::move(*next);
        waiting_.erase(next);
        served_->serve(connect_);
    }

    void forget(const Connection &connection) override
    {
        std::erase_if(waiting_, [&](const auto &other) { return other.get() == &connection; });
        if (served_.get() != &connection)
            return;
        served_.reset();
        if (closed_)
            closed_();
        else
            admit_next();
    }

    std::shared_ptr<Loop> loop_;
    tcp::acceptor acceptor_;
    asio::steady_timer retry_timer_;
    Connect connect_;
    std::function<void()> closed_;
    std::deque<std::shared_ptr<Connection>> waiting_;
    std::shared_ptr<Connection> served_;
};

} // namespace

bool Listener::is_loopback(const std::string &address)
{
    error_code error;
    const asio::ip::address parsed = asio::ip::make_address(address, error);
    return !error && parsed.is_loopback();
}

std::shared_ptr<Listener> Listener::open(std::shared_ptr<Loop> loop, const std::string &address,
                                         std::uint16_t port)
{
    return std::make_shared<WebSocketListener>(
        std::move(loop), tcp::endpoint(asio::ip::make_address(address), port));
}

} // namespace tesseron::detail
