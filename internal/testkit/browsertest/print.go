package browsertest

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/chromedp/chromedp"

	"cepbench/internal/testkit/testenv"
)

// Print prints the current page to a PDF file, and returns its path.
func (b *Browser) Print(paper chromedp.PaperSize) string {
	b.t.Helper()
	data := Run(b, chromedp.PrintToPDF(chromedp.PDFPaper(paper)))
	b.keep("pdf", data)
	path := filepath.Join(b.t.TempDir(), "page.pdf")
	b.must(os.WriteFile(path, data, 0o600))
	return path
}

// Poppler runs one of Poppler's tools, such as pdftotext, and returns its output.
func (b *Browser) Poppler(tool string, args ...string) string {
	b.t.Helper()
	out, err := exec.Command(testenv.Tool(b.t, tool), args...).Output()
	b.must(err)
	return string(out)
}
