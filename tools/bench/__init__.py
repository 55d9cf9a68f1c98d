"""Speed, beside the stock YOLO stack."""
