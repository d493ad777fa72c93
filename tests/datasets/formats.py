"""One small dataset, written in every format."""

import csv
import json

import h5py
import numpy as np
from PIL import Image
from scipy.io import savemat

from tests.tiny import save_image_info

WIDTH, HEIGHT = 80, 50
HEADS = {
    "1": [(10.5, 20.25), (70.0, 5.0), (10.5, 20.25)],
    "2": [(40.0, 25.0)],
    "3": [],
    "café 4": [(1.0, 2.0), (3.0, 4.0)],
}
COUNTS = {name: len(heads) for name, heads in HEADS.items()}


def images(folder, suffix="jpg"):
    folder.mkdir(parents=True, exist_ok=True)
    for shade, name in enumerate(HEADS):
        Image.new("L", (WIDTH, HEIGHT), 40 * shade).save(folder / f"{name}.{suffix}")
    return folder


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")


def shanghaitech(root):
    images(root / "images")
    for name, heads in HEADS.items():
        save_image_info(root / f"ground-truth/GT_{name}.mat", np.reshape(heads, (-1, 2)))


def flat_mat(root):
    images(root, "JPG")
    for name, heads in HEADS.items():
        whole = all(value % 1 == 0 for point in heads for value in point)
        savemat(
            root / f"{name}_ann.mat", {"annPoints": np.array(heads, np.uint16 if whole else float)}
        )


def _matlab73(path, heads, nested):
    with h5py.File(path, "w", userblock_size=512) as file:
        values = np.transpose(heads) if heads else np.zeros(2, np.uint64)
        array = file.create_dataset("#refs#/a/location" if nested else "annPoints", data=values)
        if not heads:
            array.attrs["MATLAB_empty"] = 1
        if nested:
            file.create_dataset("image_info", data=[[array.parent.ref]], dtype=h5py.ref_dtype)


def flat_matlab73(root):
    images(root)
    for name, heads in HEADS.items():
        _matlab73(root / f"{name}_ann.mat", heads, nested=False)


def shanghaitech_matlab73(root):
    images(root)
    for name, heads in HEADS.items():
        _matlab73(root / f"GT_{name}.mat", heads, nested=True)


def nwpu_json(root):
    images(root / "images_part1")
    for name, heads in HEADS.items():
        write(root / f"jsons/{name}.json", {"img_id": f"{name}.jpg", "points": heads})


def jhu(root):
    images(root / "val/images")
    write(root / "val/image_labels.txt", "1,3,street,0,0\n")
    for name, heads in HEADS.items():
        write(root / f"val/gt/{name}.txt", "".join(f"{x} {y} 8 9 1 0\n" for x, y in heads))


def cvat(root):
    images(root / "images")
    body = ""
    for name, heads in HEADS.items():
        groups = (
            ";".join(f"{x},{y}" for x, y in group) for group in (heads[:2], heads[2:]) if group
        )
        marks = "".join(f'<points label="head" points="{group}"/>' for group in groups)
        body += f'<image name="{name}.jpg" width="{WIDTH}" height="{HEIGHT}">{marks}</image>'
    write(root / "annotations.xml", f"<annotations><version>1.1</version>{body}</annotations>")


def labelme(root):
    images(root / "photos")
    for name, heads in HEADS.items():
        shapes = [{"shape_type": "point", "points": [point]} for point in heads]
        write(
            root / f"labels/{name}.json", {"imagePath": f"..\\photos\\{name}.jpg", "shapes": shapes}
        )


def label_studio(root):
    images(root / "images")
    size = {"type": "keypointlabels", "original_width": WIDTH, "original_height": HEIGHT}
    tasks = []
    for name, heads in HEADS.items():
        result = [size | {"value": {"x": 100 * x / WIDTH, "y": 100 * y / HEIGHT}} for x, y in heads]
        link = f"/data/upload/1/8a1b2c3d-{name.replace(' ', '%20')}.jpg"
        skipped = {"was_cancelled": True, "result": []}
        tasks.append({"data": {"image": link}, "annotations": [skipped, {"result": result}]})
    write(root / "project-1.json", tasks)


def coco(root, parts=("head",)):
    images(root / "images")
    rest = [5, 5, 2] * (len(parts) - 1)
    marks = [(i, [*rest, x, y, 2]) for i, heads in enumerate(HEADS.values()) for x, y in heads]
    marks.append((2, [0, 0, 0] * len(parts)))
    document = {
        "images": [{"id": i, "file_name": f"{name}.jpg"} for i, name in enumerate(HEADS)],
        "annotations": [{"image_id": i, "category_id": 1, "keypoints": k} for i, k in marks],
        "categories": [{"id": 1, "keypoints": parts}],
    }
    write(root / "annotations/keypoints.json", document)


def coco_skeletons(root):
    coco(root, parts=("neck", "hip", "head"))


def one_csv(root):
    images(root)
    rows = (
        f"{name}.jpg,{x},{y}\n" for name, heads in HEADS.items() for x, y in heads or [("", "")]
    )
    write(root / "heads.csv", "image,x,y\n" + "".join(rows))


def csv_per_image(root, header="x,y\n"):
    images(root)
    for name, heads in HEADS.items():
        write(root / f"{name}.csv", header + "".join(f"{x},{y}\n" for x, y in heads))


def bare_csv_per_image(root):
    csv_per_image(root, header="")


def write_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def mat_with_another_name(root):
    images(root)
    savemat(root / "calibration.mat", {"corners": np.ones((4, 2))})
    for name, heads in HEADS.items():
        savemat(root / f"{name}.mat", {"dots": heads} | ({"gain": np.eye(3)} if heads else {}))


def plain_text(root):
    images(root)
    for name, heads in HEADS.items():
        write(root / f"{name}.txt", "".join(f"{x} {y}\n" for x, y in heads))


def voc_object(x, y, label="head", height=6, inside=""):
    ends = {"xmin": x - 3, "ymin": y - height / 2, "xmax": x + 3, "ymax": y + height / 2}
    box = "".join(f"<{end}>{value}</{end}>" for end, value in ends.items())
    return f"<object><name>{label}</name>{inside}<bndbox>{box}</bndbox></object>"


def voc(root, mark=voc_object):
    images(root / "JPEGImages")
    for name, heads in HEADS.items():
        start = "<filename>old name.jpg</filename><size><width>0</width><height>0</height></size>"
        body = "".join(mark(x, y) for x, y in heads)
        write(root / f"Annotations/{name}.xml", f"<annotation>{start}{body}</annotation>")


def voc_heads_and_people(root):
    voc(root, lambda x, y: voc_object(x, y + 8, "person", 20) + voc_object(x, y))


def voc_parts(root):
    def person(x, y):
        return voc_object(x, y + 8, "person", 20, voc_object(x, y).replace("object>", "part>"))

    voc(root, person)


def yolo(root, row=lambda x, y: f"0 {x} {y} 0.05 0.1\n"):
    images(root / "images")
    for name, heads in HEADS.items():
        rows = (row(x / WIDTH, y / HEIGHT) for x, y in heads)
        write(root / f"labels/{name}.txt", "".join(rows))


def yolo_with_classes(root):
    yolo(root, lambda x, y: f"0 {x} 0.5 0.1 0.9\n1 {x} {y} 0.05 0.1\n")
    write(root / "data.yaml", "names:\n  0: person\n  1: head\n")


def yolo_outlines(root):
    yolo(root, lambda x, y: f"0 {x - 0.01} {y} {x} {y - 0.02} {x + 0.01} {y} {x} {y + 0.02}\n")
    write(root / "labels/classes.txt", "Head\n")


def cvat_shapes(root, shape='<box label="head" xtl="{l}" ytl="{t}" xbr="{r}" ybr="{b}"/>'):
    images(root)
    body = ""
    for name, heads in HEADS.items():
        marks = (shape.format(x=x, y=y, l=x - 2, t=y - 3, r=x + 2, b=y + 3) for x, y in heads)
        body += f'<image name="{name}.jpg"><tag label="day"/>{"".join(marks)}</image>'
    write(root / "annotations.xml", f"<annotations>{body}</annotations>")


def cvat_skeletons(root):
    node = '<points label="1" outside="0" points="{x},{y}"/>'
    cvat_shapes(root, f'<skeleton label="person">{node}</skeleton>')


def cvat_points_with_their_boxes_and_a_zone(root):
    box = '<box label="head" xtl="{l}" ytl="{t}" xbr="{r}" ybr="{b}"/>'
    zone = '<polygon label="gate" points="0,0;9,0;9,9"/>'
    cvat_shapes(root, '<points label="head" points="{x},{y}"/>' + box + zone)


def labelme_boxes_and_circles(root):
    images(root)
    for name, heads in HEADS.items():
        shapes = [
            {"label": "head", "shape_type": "circle", "points": [(x, y), (x + 3, y)]}
            if index
            else {
                "label": "head",
                "shape_type": "rectangle",
                "points": [(x + 2, y + 2), (x - 2, y - 2)],
            }
            for index, (x, y) in enumerate(heads)
        ]
        write(root / f"{name}.json", {"imagePath": f"{name}.jpg", "shapes": shapes})


def coco_boxes(root):
    images(root / "images")
    boxes = [(i, [x - 2, y - 3, 4, 6]) for i, heads in enumerate(HEADS.values()) for x, y in heads]
    photos = [{"id": i, "file_name": f"{name}.jpg"} for i, name in enumerate(HEADS)]
    entries = [{"image_id": i, "category_id": 1, "bbox": box, "iscrowd": 0} for i, box in boxes]
    document = {"images": photos, "categories": [{"id": 1, "name": "head"}]}
    write(root / "instances.json", document | {"annotations": entries})
    write(root / "captions.json", document | {"annotations": [{"image_id": 0, "caption": "Hi"}]})


def _turned_box(x, y):
    """8 x 10 pixels, turned a quarter about its first corner."""
    corner = {"x": 100 * (x + 5) / WIDTH, "y": 100 * (y - 4) / HEIGHT}
    return corner | {"width": 10, "height": 20, "rotation": 90}


def _upload(name):
    return f"/data/upload/1/8a1b2c3d-{name.replace(' ', '_')}.jpg"


def label_studio_single_tasks(root):
    """Each box has a result from <Rectangle>, and another from <Labels>."""
    images(root)
    size = {"original_width": WIDTH, "original_height": HEIGHT}
    for number, (name, heads) in enumerate(HEADS.items()):
        result = [
            size | {"type": kind, "value": _turned_box(x, y) | extra}
            for x, y in heads
            for kind, extra in [("rectangle", {}), ("labels", {"labels": ["head"]})]
        ]
        task = {"data": {"image": _upload(name)}, "annotations": [{"result": result}]}
        write(root / f"tasks/{number}.json", task)


def _label_studio_records():
    extra = {"rectanglelabels": ["head"], "original_width": WIDTH, "original_height": HEIGHT}
    for number, (name, heads) in enumerate(HEADS.items(), 1):
        record = {"annotation_id": number, "id": number, "img": _upload(name)}
        yield record | ({"label": [_turned_box(x, y) | extra for x, y in heads]} if heads else {})


def label_studio_json_min(root):
    write(images(root) / "export.json", list(_label_studio_records()))


def label_studio_csv(root):
    rows = [
        (r["annotation_id"], r["id"], r["img"], json.dumps(r["label"]) if "label" in r else "")
        for r in _label_studio_records()
    ]
    write_rows(images(root) / "export.csv", [("annotation_id", "id", "img", "label"), *rows])


def via(root):
    entries = {
        f"{name}.jpg123": {
            "filename": f"{name}.jpg",
            "regions": [
                {"shape_attributes": {"name": "point", "cx": x, "cy": y}} for x, y in heads
            ],
        }
        for name, heads in HEADS.items()
    }
    write(images(root) / "via.json", {"_via_settings": {}, "_via_img_metadata": entries})


def via_csv(root):
    rows = [("#filename", "region_count", "region_shape_attributes", "region_attributes")]
    for name, heads in HEADS.items():
        boxes = [
            {"name": "rect", "x": x - 2, "y": y - 2, "width": 4, "height": 4} for x, y in heads
        ]
        rows += [(f"{name}.jpg", len(heads), json.dumps(box), "{}") for box in boxes or [{}]]
    write_rows(images(root) / "via.csv", rows)


def via3(root):
    marks = [(name, head) for name, heads in HEADS.items() for head in heads]
    project = {
        "file": {name: {"fname": f"{name}.jpg"} for name in HEADS},
        "view": {name: {"fid_list": [name]} for name in HEADS},
        "metadata": {i: {"vid": n, "xy": [1, *xy], "av": {}} for i, (n, xy) in enumerate(marks)},
    }
    write(images(root) / "via.json", project)


def csv_boxes(root, header="xmin,ymin,xmax,ymax", row=lambda x, y: (x - 2, y - 3, x + 2, y + 3)):
    rows = [("image", *header.split(","))]
    for name, heads in HEADS.items():
        rows += [(f"{name}.jpg", *row(x, y)) for x, y in heads] or [(f"{name}.jpg",)]
    write_rows(images(root) / "boxes.csv", rows)


def csv_corner_and_size(root):
    csv_boxes(root, "left,top,width,height", lambda x, y: (x - 2, y - 3, 4, 6))


def csv_centre_and_size(root):
    csv_boxes(root, "class,x_center,y_center,w,h", lambda x, y: ("head", x, y, 4, 6))


def csv_points_with_the_photos_size(root):
    csv_boxes(root, "width,height,x,y", lambda x, y: (WIDTH, HEIGHT, x, y))


def counts(root):
    rows = [(f"{name}.jpg", count) for name, count in COUNTS.items()]
    write_rows(images(root) / "counts.csv", [("Photo", "People"), *rows, ("Total", 6)])


WRITERS = [
    mat_with_another_name,
    plain_text,
    voc,
    voc_heads_and_people,
    voc_parts,
    yolo,
    yolo_with_classes,
    yolo_outlines,
    cvat_shapes,
    cvat_skeletons,
    cvat_points_with_their_boxes_and_a_zone,
    labelme_boxes_and_circles,
    coco_boxes,
    label_studio_single_tasks,
    label_studio_json_min,
    label_studio_csv,
    via,
    via_csv,
    via3,
    csv_boxes,
    csv_corner_and_size,
    csv_centre_and_size,
    csv_points_with_the_photos_size,
    shanghaitech,
    flat_mat,
    flat_matlab73,
    shanghaitech_matlab73,
    nwpu_json,
    jhu,
    cvat,
    labelme,
    label_studio,
    coco,
    coco_skeletons,
    one_csv,
    csv_per_image,
    bare_csv_per_image,
]
