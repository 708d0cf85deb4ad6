// A game's files: those that came with it, and those that it has written in this browser, which take precedence.
//
// The game cannot wait, so all of them are read into memory before it starts. What it writes goes to IndexedDB in
// the background.

const STORE = "files";

// "./levels/../art\\a.png" and "art/a.png" are one file.
function tidy(path) {
  const parts = [];
  for (const part of path.split(/[/\\]/)) {
    if (part === ".." && parts.length > 0) parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return parts.join("/");
}

function answerTo(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

export class Files {
  // The paths that the game has asked for in vain.
  missed = new Set();
  #shipped = new Map();
  #written = new Map();
  #database;
  // Why there is no database, as in some private windows.
  #refusal;
  #report;

  // `report` is told of each file that the browser fails to keep.
  constructor(report) {
    this.#report = report;
  }

  // Reads what the game with this name has written before.
  async open(name) {
    try {
      const opening = indexedDB.open(`desk ${name}`);
      opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
      const database = await answerTo(opening);
      const store = database.transaction(STORE).objectStore(STORE);
      const [paths, contents] = await Promise.all([answerTo(store.getAllKeys()), answerTo(store.getAll())]);
      paths.forEach((path, index) => this.#written.set(path, contents[index]));
      this.#database = database;
    } catch (error) {
      this.#refusal = error;
    }
  }

  ship(path, bytes) {
    this.#shipped.set(tidy(path), bytes);
  }

  read(path) {
    const bytes = this.#written.get(tidy(path)) ?? this.#shipped.get(tidy(path));
    if (!bytes) this.missed.add(tidy(path));
    return bytes;
  }

  write(path, bytes) {
    // `bytes` is a view of the game's memory.
    const copy = bytes.slice();
    this.#written.set(tidy(path), copy);
    this.#change(path, (store) => store.put(copy, tidy(path)));
  }

  // Says whether there was such a file.
  remove(path) {
    const wasThere = this.#written.delete(tidy(path));
    if (wasThere) this.#change(path, (store) => store.delete(tidy(path)));
    return wasThere;
  }

  #change(path, request) {
    const fail = (error) => this.#report(`This browser did not keep ${path}, so it will be lost with the page: ${error}`);
    try {
      if (!this.#database) throw this.#refusal;
      const transaction = this.#database.transaction(STORE, "readwrite");
      transaction.onabort = () => fail(transaction.error);
      request(transaction.objectStore(STORE));
      // The page may be about to close.
      transaction.commit();
    } catch (error) {
      fail(error);
    }
  }
}
