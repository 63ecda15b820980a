"""The protocols as their scripts state them: full tables, plain loops, shapely for each pair.

Each takes one photo and gives (recall credit, labels, precision credit, detections).
"""

import numpy as np
import shapely


def rect(x0, y0, x1, y1):
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], float)


def tables(labels, found):
    """Share of the label, share of the detection and IoU, for every pair."""
    table = np.zeros((3, len(labels), len(found)))
    for g, label in enumerate(labels):
        for d, detection in enumerate(found):
            both = label.intersection(detection).area
            table[:, g, d] = (
                both / label.area,
                both / detection.area,
                both / (label | detection).area,
            )
    return table.round(9)


def counted(ignore, inside, limit):
    cared = [g for g in range(len(ignore)) if not ignore[g]]
    return cared, [d for d in range(inside.shape[1]) if not (inside[ignore, d] > limit).any()]


def file_order_matches(labels, ignore, found):
    _, inside, iou = tables(labels, found)
    gs, ds = counted(ignore, inside, 0.5)
    matches = {}
    for g in gs:
        for d in ds:
            if iou[g, d] > 0.5 and g not in matches and d not in matches.values():
                matches[g] = d
    return matches, iou, len(gs), len(ds)


def icdar2015(labels, ignore, found, scores):
    matches, _, n, m = file_order_matches(labels, ignore, found)
    return len(matches), n, len(matches), m


def tiou(labels, ignore, found, scores):
    matches, iou, n, m = file_order_matches(labels, ignore, found)
    recall = precision = 0
    for g, d in matches.items():
        cut = (labels[g] - found[d]).area / labels[g].area
        others = shapely.union_all([shapely.Polygon(), *labels[:g], *labels[g + 1 :]])
        outlier = (found[d] & others).area - (found[d] & (others & labels[g]).buffer(0)).area
        outlier /= found[d].area
        recall += iou[g, d] * (1 if round(cut, 9) <= 0.01 else 1 - cut)
        precision += iou[g, d] * (1 if round(outlier, 9) <= 0.01 else 1 - outlier)
    return recall, n, precision, m


def ctw1500(labels, ignore, found, scores):
    _, inside, iou = tables(labels, found)
    gs, ds = counted(ignore, inside, 0.5)
    hit = set()
    for d in sorted(ds, key=lambda d: -scores[d]):
        best = max(gs, key=lambda g: iou[g, d], default=None)
        if best is not None and iou[best, d] > 0.5:
            hit.add(best)
    return len(hit), len(gs), len(hit), len(ds)


def msra_td500(labels, ignore, found, scores):
    iou = tables(labels, found)[2]
    hits = {g: np.argmax(row >= 0.5) for g, row in enumerate(iou) if (row >= 0.5).any()}
    missed = sum(g not in hits and not ignore[g] for g in range(len(labels)))
    return len(hits), len(hits) + missed, len(set(hits.values())), len(found)


def icdar2013(labels, ignore, found, scores):
    labels, found = (
        [shapely.box(*np.add(p.bounds, [0, 0, 1, 1])) for p in side] for side in (labels, found)
    )
    sigma, tau, _ = tables(labels, found)
    gs, ds = counted(ignore, tau, 0.4)
    fits = (sigma >= 0.8) & (tau >= 0.4)
    met_by = {g: sum(sigma[g, d] > 0 for d in ds) for g in gs}
    meets = {d: sum(sigma[g, d] > 0 for g in gs) for d in ds}
    done_g, done_d, recall, precision = set(), set(), 0, 0
    for g in gs:
        for d in ds:
            if fits[g, d] and fits[g].sum() == fits[:, d].sum() == met_by[g] == meets[d] == 1:
                apart = labels[g].centroid.distance(found[d].centroid)
                diagonals = sum(2 * shapely.minimum_bounding_radius([labels[g], found[d]]))
                if 2 * apart / diagonals < 1:
                    done_g, done_d = done_g | {g}, done_d | {d}
                    recall, precision = recall + 1, precision + 1
    for g in gs:
        parts = [d for d in ds if g not in done_g and d not in done_d and tau[g, d] >= 0.4]
        if round(sum(sigma[g, parts]), 4) >= 0.8 and met_by[g] > 1:
            done_g, done_d = done_g | {g}, done_d | set(parts)
            recall += 1 if len(parts) == 1 else 0.8
            precision += 1 if len(parts) == 1 else 0.8 * len(parts)
    for d in ds:
        parts = [g for g in gs if g not in done_g and d not in done_d and sigma[g, d] >= 0.8]
        if round(sum(tau[parts, d]), 4) >= 0.4 and meets[d] > 1:
            done_g, done_d = done_g | set(parts), done_d | {d}
            recall, precision = recall + len(parts), precision + 1
    return recall, len(gs), precision, len(ds)


def total_text(labels, ignore, found, scores):
    sigma, tau, _ = tables(labels, found)
    gs, ds = counted(ignore, tau, 0.5)
    sigma, tau = sigma[gs][:, ds].round(2), tau[gs][:, ds].round(2)
    done_g, done_d = np.zeros(len(gs), bool), np.zeros(len(ds), bool)
    recall = precision = 0
    for g in range(len(gs)):
        covers, inside = sigma[g] > 0.7, tau[g] > 0.6
        rivals = (sigma[:, covers] > 0.7).sum(), (tau[:, inside] > 0.6).sum()
        if (covers.sum(), inside.sum(), *rivals) == (1, 1, 1, 1):
            done_g[g] = done_d[covers] = True
            recall, precision = recall + 1, precision + 1
    for g in range(len(gs)):
        parts = (tau[g] >= 0.6) & ~done_d
        if not done_g[g] and (sigma[g] > 0).sum() > 1 and sigma[g, parts].sum() >= 0.7:
            done_g[g] = done_d[parts] = True
            credit = 1 if parts.sum() == 1 else 0.8
            recall, precision = recall + credit, precision + credit * parts.sum()
    for d in range(len(ds)):
        parts = (sigma[:, d] >= 0.6) & ~done_g
        if done_d[d] or (tau[:, d] > 0).sum() < 2 or tau[parts, d].sum() < 0.6:
            continue
        if parts.sum() > 1 or sigma[parts, d][0] >= 0.7:
            done_g[parts] = done_d[d] = True
            credit = 1 if parts.sum() == 1 else 0.8
            recall, precision = recall + credit * parts.sum(), precision + credit
    return recall, len(gs), precision, len(ds)


def score(protocol, truth, detections):
    """(precision, recall) over all photos."""
    rule = globals()[protocol.replace("-", "_")]
    total = np.zeros(4)
    for labels, found in zip(truth, detections, strict=True):
        shapes = [[shapely.Polygon(p) for p in side.polygons] for side in (labels, found)]
        total += rule(shapes[0], labels.ignore, shapes[1], found.scores)
    return total[2] / max(total[3], 1), total[0] / max(total[1], 1)
