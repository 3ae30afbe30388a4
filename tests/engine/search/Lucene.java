import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.core.WhitespaceAnalyzer;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.NoMergePolicy;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.similarities.BM25Similarity;
import org.apache.lucene.search.similarities.ClassicSimilarity;
import org.apache.lucene.store.ByteBuffersDirectory;

/** Arguments: documents (title, tab, text), queries, analysis, ranking, top. Prints a line of hits a query. */
public class Lucene {
  public static void main(String[] arguments) throws Exception {
    Analyzer analyzer = arguments[2].equals("english") ? new EnglishAnalyzer() : new WhitespaceAnalyzer(1024);
    var similarity = arguments[3].equals("bm25") ? new BM25Similarity() : new ClassicSimilarity();
    var directory = new ByteBuffersDirectory();
    var config = new IndexWriterConfig(analyzer).setSimilarity(similarity).setRAMBufferSizeMB(512);
    try (var writer = new IndexWriter(directory, config.setMergePolicy(NoMergePolicy.INSTANCE))) {
      for (String line : Files.readAllLines(Path.of(arguments[0]))) {
        var document = new Document();
        document.add(new TextField("title", line.split("\t", 2)[0], Field.Store.NO));
        document.add(new TextField("text", line.split("\t", 2)[1], Field.Store.NO));
        writer.addDocument(document);
      }
    }
    var searcher = new IndexSearcher(DirectoryReader.open(directory));
    searcher.setSimilarity(similarity);
    for (String text : Files.readAllLines(Path.of(arguments[1]))) {
      var query = new QueryParser("text", analyzer).parse(text);
      var line = new StringBuilder();
      for (ScoreDoc hit : searcher.search(query, Integer.parseInt(arguments[4])).scoreDocs) {
        line.append(hit.doc).append(':').append(hit.score).append(' ');
      }
      System.out.println(line);
    }
  }
}
