"""One small dataset, written in every format."""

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


WRITERS = [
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
