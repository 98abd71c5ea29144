"""Step 2. Gives each hand-in to a person, on evidence. Where there is none, it asks."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations

from course.files import safe_name
from course.grading.collect import HandIn, may_be_one_lesson
from course.grading.directory import Directory, Person, could_be_called
from course.grading.identify import Verdict, identify
from course.grading.names import JUPYTER_COPY, personal_words, without_copy_marks
from course.grading.sheets.owners import Owners, people_in
from course.work.walk import is_zip

RIVALS = "It holds notebooks that may be different people's."


@dataclass(frozen=True)
class Question:
    """Whose are these? `paths` are what an answer may name."""

    paths: tuple[str, ...]
    why: str


@dataclass(eq=False)
class Student:
    """A person, a group, or for now the unknown author of a file."""

    label: str
    """Unique in the class. It comes from their first file, where they have one."""
    person: Person
    listed: bool = False
    hand_ins: list[HandIn] = field(default_factory=list)
    return_by: list[HandIn] = field(default_factory=list)
    """The hand-ins whose ids lead back to this student in the LMS."""
    question: Question | None = None
    awaited: list[Question] = field(default_factory=list)
    """About files that may turn out to be theirs."""
    members: list["Student"] = field(default_factory=list)


@dataclass
class Class:
    students: list[Student]
    groups: list[Student]


def _label(hand_in: HandIn) -> str:
    if hand_in.tag:
        return hand_in.tag.name or hand_in.tag.id
    signed = [manifest.name for manifest in hand_in.manifests if manifest.name]
    return signed[0] if signed and is_zip(hand_in.place[-1]) else hand_in.name


def _take_signed_name(student: Student) -> None:
    """With no roster, a bundle may spell out a name that its folder or Canvas has shortened."""
    signed = (manifest.name for one in student.hand_ins for manifest in one.manifests)
    fitting = (name for name in signed if name and could_be_called(Person(name), student.label))
    student.person.name = next(fitting, student.person.name)


def _may_be_two_people(one: HandIn, other: HandIn) -> bool:
    """For two hand-ins of one name, with no list to say how many people have it."""
    authors = [{manifest.author for manifest in each.manifests} for each in (one, other)]
    if all(authors) or (any(authors) and is_zip(one.place[-1]) and is_zip(other.place[-1])):
        return authors[0].isdisjoint(authors[1])
    together = one.place[:-1] == other.place[:-1]
    if together and JUPYTER_COPY.sub("", one.name) == JUPYTER_COPY.sub("", other.name):
        return False
    is_personal = bool(personal_words(one.name))
    if together and is_personal and is_zip(one.place[-1]) and is_zip(other.place[-1]):
        return False  # A bundle that was sent twice.
    ones, others = (
        [f for f in each.notebooks if f.begun or f.doubtful or not together] for each in (one, other)
    )
    return not (together or is_personal) or any(may_be_one_lesson(a, b) for a in ones for b in others)


def _without_a_roster(hand_ins: list[HandIn]) -> dict[HandIn, Verdict]:
    """The LMS's own ids are then the only list of people."""
    tags = {(one.tag.lms, one.tag.id or one.tag.name): one.tag for one in hand_ins if one.tag}
    people = {key: Person(tag.name or tag.id, tag.id) for key, tag in tags.items()}
    directory = Directory(people.values())
    verdicts: dict[HandIn, Verdict] = {}
    namesakes: dict[str, list[HandIn]] = {}
    for one in hand_ins:
        name = without_copy_marks(_label(one))
        if one.tag:
            verdicts[one] = Verdict([people[one.tag.lms, one.tag.id or one.tag.name]])
        elif one.rivals:
            verdicts[one] = Verdict(doubt=RIVALS)
        elif known := sorted(directory.called(name), key=str):
            doubt = f"It could be the work of {' or '.join(map(str, known))}."
            verdicts[one] = Verdict([], doubt, known) if known[1:] else Verdict(known)
        else:
            namesakes.setdefault(safe_name(name).casefold(), []).append(one)
    for same in namesakes.values():
        name, labels = without_copy_marks(_label(same[0])), {_label(one).casefold() for one in same}
        if not any(_may_be_two_people(*pair) for pair in combinations(same, 2)):
            verdicts |= dict.fromkeys(same, Verdict([Person(name if same[1:] else _label(same[0]))]))
        elif not personal_words(name) and len(labels) == len(same):
            verdicts |= {one: Verdict([Person(_label(one))]) for one in same}
        else:
            doubt = f"{len(same)} hand-ins are named “{name}”. They may be one person's, or namesakes'."
            verdicts |= dict.fromkeys(same, Verdict(doubt=doubt))
    return verdicts


def _with_a_roster(hand_ins: list[HandIn], directory: Directory) -> dict[HandIn, Verdict]:
    verdicts = {one: identify(one, directory) for one in hand_ins}
    strangers = [one for one, verdict in verdicts.items() if not (verdict.owners or verdict.doubt)]
    verdicts |= _without_a_roster(strangers)
    # Two ids of one download are two people, even if only one of that name is listed.
    ids: dict[tuple[object, ...], set[str]] = {}
    tagged = [(one, one.tag) for one in hand_ins if one.tag and verdicts[one].owners]
    for one, tag in tagged:
        ids.setdefault((one.place[:-1], verdicts[one].owners[0]), set()).add(tag.id)
    for one, _tag in tagged:
        owners = verdicts[one].owners
        if len(ids[one.place[:-1], owners[0]]) > 1 and not verdicts[one].is_a_group:
            verdicts[one] = Verdict([], f"Two people in this download fit {owners[0]}.", owners)
    return verdicts


def _verdicts(hand_ins: list[HandIn], directory: Directory | None, owners: Owners) -> dict[HandIn, Verdict]:
    answered, rest = owners.split(hand_ins)
    verdicts = _with_a_roster(rest, directory) if directory else _without_a_roster(rest)
    known = directory or Directory({person for verdict in verdicts.values() for person in verdict.owners})
    added: dict[str, Person] = {}
    for one, answers in answered.items():
        people = list(dict.fromkeys(people_in(answers, known, None if directory else added)))
        verdicts[one] = Verdict(people, is_a_group=bool(people[1:]), answered=True)
    return verdicts


def assign(hand_ins: list[HandIn], directory: Directory | None, owners: Owners, in_groups: bool) -> Class:
    """With `in_groups`, what any member hands in is the whole group's."""
    students = (
        {person: Student(person.name, person, listed=True) for person in directory.people}
        if directory
        else {}
    )
    groups: dict[frozenset[Person], Student] = {}
    verdicts = _verdicts(hand_ins, directory, owners)
    for one, verdict in verdicts.items():
        if verdict.doubt:
            continue
        people = verdict.owners
        if directory and in_groups and len(people) == 1 and people[0].group:
            people = directory.group(people[0].group)
        theirs = [students.setdefault(person, Student(person.name, person)) for person in people]
        for student in theirs:
            student.hand_ins.append(one)
        if verdict.is_a_group or people[1:]:
            name = people[0].group if len({p.group for p in people}) == 1 and people[0].group else _label(one)
            group = groups.setdefault(frozenset(people), Student(name, Person(name), members=theirs))
            group.hand_ins.append(one)
            group.return_by.append(one)
        elif one.tag and (one.tag.id == people[0].id or not verdict.answered):
            theirs[0].return_by.append(one)
        elif not verdict.answered and theirs[0].listed and len(theirs[0].hand_ins) == 1:
            theirs[0].label = without_copy_marks(_label(one))
    unknown = []
    for student in students.values():
        if not student.listed and not any(verdicts[one].answered for one in student.hand_ins):
            _take_signed_name(student)
    for one, verdict in verdicts.items():
        if verdict.doubt:
            question = Question(tuple(file.path for file in one.rivals) or (one.path,), verdict.doubt)
            unknown.append(Student(_label(one), Person(_label(one)), hand_ins=[one], question=question))
            for person in dict.fromkeys(verdict.candidates):
                students[person].awaited.append(question)
    everyone = [*students.values(), *unknown]
    _give_labels(everyone, list(groups.values()))
    return Class(sorted(everyone, key=lambda student: student.label.casefold()), list(groups.values()))


def _give_labels(students: list[Student], groups: list[Student]) -> None:
    for student in (student for student in students if student.return_by):
        if not student.person.name.endswith(f" {student.person.id}"):  # As an anonymous participant's does.
            student.label = _label(student.return_by[0])
    everyone = [*students, *groups]
    namesakes, taken = Counter(student.label.casefold() for student in everyone), set()
    for student in everyone:
        if namesakes[student.label.casefold()] > 1 and student.person.id:
            student.label = f"{student.label} ({student.person.id})"
        name, number = student.label, 1
        while student.label.casefold() in taken:
            number += 1
            student.label = f"{name} #{number}"
        taken.add(student.label.casefold())
