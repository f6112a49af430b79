"""The Open Images challenge's rules, one loop per sentence. Rows are plain tuples:

objects (image, class, xyxy, is_group), labels (image, class, present), and
detections (image, class, xyxy, score).
"""

from collections import defaultdict


def area(box):
    return (box[2] - box[0]) * (box[3] - box[1])


def shared_area(a, b):
    width, height = (min(a[i + 2], b[i + 2]) - max(a[i], b[i]) for i in (0, 1))
    return max(width, 0) * max(height, 0)


def expand(objects, labels, root):
    above, below = defaultdict(set), defaultdict(set)

    def walk(node, path):
        for child in node.get("Subcategory", []):
            for ancestor in path:
                above[child["LabelName"]].add(ancestor)
                below[ancestor].add(child["LabelName"])
            walk(child, [*path, child["LabelName"]])

    walk(root, [])
    copies = [(i, parent, box, group) for i, c, box, group in objects for parent in above[c]]
    implied = [(i, other, sign) for i, c, sign in labels for other in (above if sign else below)[c]]
    return objects + copies, labels + implied


def judge_cell(objects, detections):
    """{row: whether it is a hit} for one image and class. An absorbed row has no entry."""
    single, groups = ([box for box, group in objects if group == kind] for kind in (False, True))
    verdicts, taken, absorbed = {}, set(), defaultdict(list)
    for row, box, score in sorted(detections, key=lambda found: -found[2])[:10_000]:
        ious = [shared_area(box, o) / (area(box) + area(o) - shared_area(box, o)) for o in single]
        inside = [shared_area(box, group) / area(box) for group in groups]
        if ious and max(ious) >= 0.5 and ious.index(max(ious)) not in taken:
            taken.add(ious.index(max(ious)))
            verdicts[row] = True
        elif inside and max(inside) >= 0.5:
            absorbed[inside.index(max(inside))].append((row, score))
        else:
            verdicts[row] = False
    for (best, score), *_ in absorbed.values():
        if score > 0:
            verdicts[best] = True
    return verdicts


def class_aps(objects, labels, detections):
    """{class: AP} for the classes that have objects. Equal scores keep their input order."""
    verified = {(image, name) for image, name, *_ in objects + labels}
    cells, totals = defaultdict(lambda: ([], [])), defaultdict(int)
    for image, name, box, group in objects:
        cells[image, name][0].append((box, group))
        totals[name] += 1
    for row, (image, name, box, score) in enumerate(detections):
        if (image, name) in verified and box[2] > box[0] and box[3] > box[1]:
            cells[image, name][1].append((row, box, score))
    verdicts = defaultdict(dict)
    for (_, name), cell in cells.items():
        verdicts[name] |= judge_cell(*cell)
    aps = {}
    for name, total in totals.items():
        ranked = sorted(verdicts[name], key=lambda row: (-detections[row][3], row))
        hits, points = 0, []
        for place, row in enumerate(ranked, start=1):
            hits += verdicts[name][row]
            points.append((verdicts[name][row], hits / place))
        best = aps[name] = 0
        for hit, precision in reversed(points):
            best = max(best, precision)
            aps[name] += hit * best / total
    return aps
