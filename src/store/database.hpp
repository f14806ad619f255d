#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

struct sqlite3;
struct sqlite3_stmt;

namespace posse::store {

class Database;

/// One execution of a statement.
class Rows {
 public:
  Rows(const Database& database, sqlite3_stmt* statement)
      : database_(&database), statement_(statement) {}

  /// Moves to the next row; false after the last.
  bool next();
  [[nodiscard]] std::uint64_t number(int column) const;
  /// Valid until the next row.
  [[nodiscard]] std::string_view bytes(int column) const;

 private:
  friend class Database;
  struct Reset {
    void operator()(sqlite3_stmt* statement) const;
  };
  void bind(int index, std::uint64_t value);
  void bind(int index, std::string_view value);

  const Database* database_;
  std::unique_ptr<sqlite3_stmt, Reset> statement_;
};

/// SQLite, with each statement prepared once and each failure an `Error` of the right cause.
class Database {
 public:
  explicit Database(std::string path);

  /// `sql` must be a literal. Values are unsigned numbers, enums, or bytes.
  template <typename... Values>
  Rows query(const char* sql, const Values&... values) {
    Rows rows(*this, prepare(sql));
    [[maybe_unused]] int index = 0;
    (rows.bind(++index, bindable(values)), ...);
    return rows;
  }
  template <typename... Values>
  void run(const char* sql, const Values&... values) {
    query(sql, values...).next();
  }
  /// The first column of the first row, or 0 if there is none.
  template <typename... Values>
  std::uint64_t number(const char* sql, const Values&... values) {
    Rows rows = query(sql, values...);
    return rows.next() ? rows.number(0) : 0;
  }
  /// Runs statements that take no values.
  void script(const std::string& sql);

  /// Commits what `work` does, or none of it if anything throws.
  template <typename Work>
  void transaction(const Work& work) {
    run("BEGIN");
    try {
      work();
      run("COMMIT");
    } catch (...) {
      roll_back();
      throw;
    }
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  friend class Rows;
  struct Close {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  template <typename Value>
  static auto bindable(const Value& value) {
    if constexpr (std::is_enum_v<Value> || std::is_integral_v<Value>) {
      return static_cast<std::uint64_t>(value);
    } else {
      return std::string_view(value);
    }
  }
  sqlite3_stmt* prepare(const char* sql);
  void roll_back();
  void check(int status) const;

  std::string path_;
  std::unique_ptr<sqlite3, Close> connection_;
  std::map<const char*, std::unique_ptr<sqlite3_stmt, Close>> statements_;
};

}  // namespace posse::store
