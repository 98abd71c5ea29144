"""Looks people up by what a file or a line calls them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from course.grading.lms_names import Tag
from course.grading.names import spellings, squashed, without_copy_marks, without_work_words, words


@dataclass(eq=False)
class Person:
    name: str
    id: str = ""
    logins: list[str] = field(default_factory=list)
    group: str = ""
    row: list[str] = field(default_factory=list)
    late: bool = False
    draft: bool = False

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.id and not self.name.endswith(self.id) else self.name


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, squashed(text)))


def could_be_called(person: Person, name: str) -> bool:
    """Enough to bear out an id. Each LMS drops some characters from names, and people change theirs."""
    written = _letters(name)
    parts = [_letters(word) for word in words(person.name)]
    in_ascii = _letters(person.name.encode("ascii", "ignore").decode())
    return written in ("", in_ascii, "".join(parts)) or any(len(p) > 2 and p in written for p in parts)


class Directory:
    """`lms` is the system whose ids these people have, if that is known."""

    def __init__(self, people: Iterable[Person] = (), lms: str = "") -> None:
        self.people, self.lms = list(people), lms
        self.by_id = {person.id: person for person in self.people if person.id}
        self._by_spelling: dict[str, set[Person]] = defaultdict(set)
        self._by_login: dict[str, set[Person]] = defaultdict(set)
        self._by_word: dict[str, set[Person]] = defaultdict(set)
        self._by_group: dict[str, list[Person]] = defaultdict(list)
        for person in self.people:
            for spelling in spellings(person.name):
                self._by_spelling[spelling].add(person)
            for word in words(person.name):
                self._by_word[word].add(person)
            for login in (person.id, str(person), *person.logins):
                self._by_login[squashed(login)].add(person)
                self._by_login[squashed(login.partition("@")[0])].add(person)
            self._by_group[squashed(person.group)].append(person)
        self._by_login.pop("", None)
        self._by_group.pop("", None)

    def group(self, name: str) -> list[Person]:
        return self._by_group.get(squashed(without_copy_marks(name)), [])

    def called(self, name: str) -> set[Person]:
        """Everyone whose whole name, id or login this is."""
        # Canvas runs a name together, surname first, and then only `name` can be turned round.
        found = [self._by_spelling.get(turn, ()) for turn in spellings(name)]
        return set(self._by_login.get(squashed(name), ())).union(*found)

    def _with_the_words(self, name: str) -> set[Person]:
        each = [self._by_word.get(word, set()) for word in words(name)]
        return set.intersection(*each) if each else set()

    def _readings(self, name: str) -> list[str]:
        return [name, without_copy_marks(name), " ".join(without_work_words(name))]

    def surely(self, name: str) -> Person | None:
        """Part of a name is not enough. Nor is `lina` for Li Na, if there is a Lina too."""
        for reading in self._readings(name):
            if called := self.called(reading):
                person, partly = called.pop(), self._with_the_words(reading)
                is_login = squashed(reading) in map(squashed, [person.id, *person.logins])
                return person if not called and (is_login or person in partly or not partly) else None
        return None

    def perhaps(self, name: str) -> list[Person]:
        for reading in self._readings(name):
            if found := self.called(reading) | self._with_the_words(reading):
                return sorted(found, key=str)
        return self.named_in(name)

    def named_in(self, name: str) -> list[Person]:
        """`notes from Ana Ruiz` holds a whole name, among other words."""
        written = set(words(name))
        near = {person for word in written for person in self._by_word.get(word, ())}
        return sorted((person for person in near if written.issuperset(words(person.name))), key=str)

    def by_tag(self, tag: Tag) -> Person | None:
        """The person with this id, if the name bears it out and is not plainly another's."""
        person = self.by_id.get(tag.id)
        if person is None or person in (called := self.called(tag.name)):
            return person
        is_theirs = self.lms == tag.lms and not called and not self.group(tag.name)
        return person if is_theirs and could_be_called(person, tag.name) else None
