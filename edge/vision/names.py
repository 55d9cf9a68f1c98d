"""What the pose engine's columns mean."""

KEYPOINTS = (
    "nose",
    "left_eye",
    "right_eye",
    "left_ear",
    "right_ear",
    "left_shoulder",
    "right_shoulder",
    "left_elbow",
    "right_elbow",
    "left_wrist",
    "right_wrist",
    "left_hip",
    "right_hip",
)
ARM_JOINTS = slice(KEYPOINTS.index("left_shoulder"), KEYPOINTS.index("right_wrist") + 1)
HEAD_STATES = ("look_up", "look_down", "turn")  # exclusive: they sum to 1
ACTS = ("hand_raised", "standing")
BEHAVIOURS = HEAD_STATES + ACTS
DETAILS = ("writing", "lying", "phone", "eating", "clapping")
CLASSES = BEHAVIOURS + DETAILS
EXPRESSIONS = ("anger", "disgust", "fear", "happiness", "neutral", "sadness", "surprise")
