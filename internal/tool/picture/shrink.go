package picture

import (
	"bytes"
	"image"
	"image/draw"
	"image/jpeg"
	"math"
)

// shrink averages the pixels that fall together, on white. It goes a row at
// a time, where x/image's smooth scalers take hundreds of megabytes for a photo.
func shrink(original image.Image) *image.RGBA {
	from := original.Bounds()
	w, h := from.Dx(), from.Dy()
	scale := min(1, sentSide/float64(max(w, h)))
	to := image.Pt(max(1, int(math.Round(float64(w)*scale))), max(1, int(math.Round(float64(h)*scale))))
	smaller, row := image.NewRGBA(image.Rectangle{Max: to}), image.NewRGBA(image.Rect(0, 0, w, 1))
	sums := make([]int, 4*to.X)
	for y := range to.Y {
		clear(sums)
		top, bottom := y*h/to.Y, (y+1)*h/to.Y
		for line := top; line < bottom; line++ {
			draw.Draw(row, row.Rect, original, from.Min.Add(image.Pt(0, line)), draw.Src)
			for x := range w {
				pixel, sum := row.Pix[4*x:][:4], sums[4*(x*to.X/w):][:4]
				for channel := range 3 {
					sum[channel] += int(pixel[channel]) + 0xff - int(pixel[3])
				}
				sum[3]++
			}
		}
		for x := range to.X {
			pixel, sum := smaller.Pix[y*smaller.Stride+4*x:][:4], sums[4*x:][:4]
			pixel[0], pixel[1], pixel[2], pixel[3] = uint8(sum[0]/sum[3]), uint8(sum[1]/sum[3]), uint8(sum[2]/sum[3]), 0xff
		}
	}
	return smaller
}

// compress lowers the quality only for what is close to noise.
func compress(m image.Image) []byte {
	for quality := 90; ; quality /= 2 {
		var data bytes.Buffer
		_ = jpeg.Encode(&data, m, &jpeg.Options{Quality: quality}) // which fails only for a side of over 65,535
		if data.Len() <= sentBytes {
			return data.Bytes()
		}
	}
}
