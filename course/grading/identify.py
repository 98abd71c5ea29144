"""Weighs the evidence of whose one hand-in is, against a list of people."""

from dataclasses import dataclass, field

from course.grading.collect import HandIn
from course.grading.directory import Directory, Person
from course.grading.lms_names import Tag
from course.grading.names import words


@dataclass
class Verdict:
    """With neither owners nor a doubt, it is the work of someone whom the LMS knows and the list does not."""

    owners: list[Person] = field(default_factory=list)
    doubt: str = ""
    candidates: list[Person] = field(default_factory=list)
    is_a_group: bool = False
    answered: bool = False


def _either(people: list[Person]) -> str:
    return " or ".join(map(str, people[:5])) + (f" or {len(people) - 5} others" if people[5:] else "")


def _by_tag(tag: Tag, directory: Directory) -> Verdict:
    if person := directory.by_tag(tag):
        return Verdict([person])
    with_the_id = directory.by_id.get(tag.id) if directory.lms == tag.lms else None
    group = directory.group(tag.name)
    if group and (tag.lms == "moodle" or with_the_id in (None, *group)):
        return Verdict(group, is_a_group=True)
    if directory.lms != tag.lms and (person := directory.surely(tag.name)):
        return Verdict([person])
    named = directory.perhaps(tag.name)
    if with_the_id:
        doubt = f"It is named for “{tag.name}”, but its id is that of {with_the_id}."
        return Verdict([], f"{doubt} If it is a group's work, pass --groups.", [with_the_id, *named])
    if named:
        return Verdict([], f"Its id, {tag.id}, is not listed, but its name fits {_either(named)}.", named)
    return Verdict()


def _by_name(hand_in: HandIn, directory: Directory) -> Verdict:
    if group := directory.group(hand_in.name):
        return Verdict(group, is_a_group=True)
    names = [hand_in.name, *(manifest.name for manifest in hand_in.manifests), *sorted(hand_in.inner_names)]
    sure = list(dict.fromkeys(filter(None, map(directory.surely, names))))
    for name in (name for name in sorted(hand_in.inner_names) if sure and not directory.surely(name)):
        named = directory.named_in(name)
        sure += [] if sure[0] in named else [person for person in named if words(person.name)[1:]]
    if len(sure) == 1 and not hand_in.rivals:
        return Verdict(sure)
    candidates = sure or list(dict.fromkeys(person for name in names for person in directory.perhaps(name)))
    doubt = (
        f"It could be the work of {_either(candidates)}." if candidates else "Its name fits nobody listed."
    )
    return Verdict([], doubt, candidates)


def identify(hand_in: HandIn, directory: Directory) -> Verdict:
    verdict = _by_tag(hand_in.tag, directory) if hand_in.tag else _by_name(hand_in, directory)
    for manifest in hand_in.manifests if verdict.owners else []:
        signer = directory.surely(manifest.name)
        is_a_partner = signer and signer.group and signer.group == verdict.owners[0].group
        if signer and signer not in verdict.owners and not is_a_partner:
            doubt = f"It came from {_either(verdict.owners)}, but its bundle was made by {signer}."
            return Verdict([], doubt, [*verdict.owners, signer])
    return verdict
