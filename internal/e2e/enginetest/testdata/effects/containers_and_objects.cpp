// Standard containers, virtual calls, lambdas and values.
#include <algorithm>
#include <cctype>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

static std::vector<int> history;
static std::map<std::string, int> prices;
static int audits;

struct Point {
    int x = 0, y = 0;
    void exchange(Point &other) { std::swap(*this, other); } // effects: writes=other,x,y reads=other,x,y
};
struct Tracked {
    Tracked() { audits++; } // effects: writes=audits reads=audits
    virtual ~Tracked() = default;
};

static void append(std::vector<int> &values, int x) { values.push_back(x); } // effects: writes=values reads=values
static void remember(int x) { append(history, x); } // effects: writes=history reads=history
static int total(const std::vector<int> &values) { return std::accumulate(values.begin(), values.end(), 0); } // effects: reads=values
static void order(std::vector<int> &values) { std::sort(values.begin(), values.end()); } // effects: writes=values reads=values
static void copyInto(const std::vector<int> &from, std::vector<int> &to) { to = from; } // effects: writes=to reads=from,to
static void setPrice(const std::string &item, int cents) { prices[item] = cents; } // effects: writes=prices reads=item,prices
static int priceOf(const std::string &item) { auto at = prices.find(item); return at == prices.end() ? 0 : at->second; } // effects: reads=item,prices
static void shout(std::string &text) { for (char &c : text) c = static_cast<char>(std::toupper(c)); text += " and a long tail of words"; } // effects: writes=text reads=text
static void join(std::string &into, const std::string &part) { into += part; } // effects: writes=into reads=into,part
static int median(std::vector<int> values) { order(values); return values[values.size() / 2]; } // effects: pure
static std::vector<int> squares(int n) { std::vector<int> all; for (int i = 0; i < n; i++) all.push_back(i * i); return all; } // effects: pure
static int digits(int n) { std::string text = std::to_string(n) + " is a number, and a long one"; return static_cast<int>(text.size()); } // effects: pure
static int distinct(int n) { std::unordered_map<int, int> seen; for (int x : squares(n)) seen[x % 7]++; return static_cast<int>(seen.size()); } // effects: pure
static Point shifted(Point p) { p.x++; return p; } // effects: pure
static int boxed(int n) { auto box = std::make_unique<int>(n); return *box; } // effects: pure
static int formatted(int n) { std::ostringstream text; text << n; return static_cast<int>(text.str().size()); } // effects: pure

struct Named { virtual ~Named() = default; int id = 1; };
struct Counter {
    long count = 0;
    void bump() { count++; } // effects: writes=count reads=count
};

class Shop : public Named, public Counter {
public:
    void stock(const std::string &item) { shelf[item]++; } // effects: writes=shelf reads=item,shelf
    void sell(int cents) { sales.push_back(cents); bump(); } // effects: writes=count,sales reads=count,sales
    void move(const Point &to) { place = to; } // effects: writes=place reads=to
    void rename(const char *text) { name = text; } // effects: writes=name reads=name,text
    int takings() const { return total(sales); } // effects: reads=sales
    void own(int n) { extra = std::make_unique<int>(n); } // effects: writes=extra reads=extra

private:
    std::map<std::string, int> shelf;
    std::vector<int> sales;
    std::string name;
    Point place;
    std::unique_ptr<int> extra;
};

struct Check { virtual ~Check() = default; virtual void run(int &score) = 0; };
struct Audit : Check { void run(int &score) override { audits++; score = 1; } };

static void perform(Check &check, int &result) { check.run(result); } // effects: writes=audits,result reads=audits,check
static void doubleAll(std::vector<int> &values, int &changes) { // effects: writes=changes,values reads=changes,values
    std::for_each(values.begin(), values.end(), [&](int &x) { x *= 2; changes++; });
}
static void twice(const std::function<void()> &action) { action(); action(); }
static void countTwice(int &calls) { twice([&] { calls++; }); } // effects: writes=calls reads=calls
template <class T> void reset(T &value) { value = T(); } // effects: writes=value

int main() {
    std::vector<int> v{3, 1, 2}, copy;
    std::string text = "hello";
    int n = 0;
    double d = 1;
    for (int i = 0; i < 3; i++) {
        append(v, i);
        remember(i);
        setPrice("tea" + std::to_string(i), i);
    }
    order(v);
    copyInto(v, copy);
    shout(text);
    join(text, "a part that is long enough to need the heap");
    Shop shop;
    for (int i = 0; i < 3; i++) {
        shop.stock(i ? "tea" : "jam");
        shop.sell(i);
        shop.own(i);
    }
    shop.move(Point{});
    shop.rename("a name that is long enough to need the heap");
    Audit audit;
    Tracked tracked;
    Point here, there;
    here.exchange(there);
    perform(audit, n);
    doubleAll(v, n);
    countTwice(n);
    reset(n);
    reset(d);
    std::printf("%d\n", total(v) + priceOf("tea1") + median(v) + digits(5) + distinct(9) + shifted({}).x + boxed(2) + formatted(4) + shop.takings());
}
